//! Lists the functions and instructions of the user's own code.

use klee_ir::{self as ir, Body, Location, Program, SiteId, each_site};

use crate::image::Image;

pub(super) fn user_bodies(program: &Program) -> impl Iterator<Item = (&ir::Function, &Body)> {
    let defined =
        (program.functions.iter()).filter_map(|function| Some((function, function.body.as_ref()?)));
    defined.filter(|(_, body)| !body.is_library)
}

pub(super) fn own_sites<'a>(
    image: &'a Image,
    body: &Body,
) -> impl Iterator<Item = (SiteId, Location)> + use<'a> {
    each_site(&body.sites).filter_map(|id| {
        let site = &image.program.sites[id];
        let location = site
            .location
            .filter(|at| site.is_coverable && image.is_own_file[at.file])?;
        Some((id, location))
    })
}
