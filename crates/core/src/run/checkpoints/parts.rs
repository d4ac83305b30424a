//! What a checkpoint is written from, and restored into.

use super::disk_queue::DiskQueue;
use crate::coverage::Coverage;
use crate::halt::Halt;
use crate::image::Image;
use crate::records::Records;

#[derive(Clone, Copy)]
pub(crate) struct RunParts<'a> {
    pub image: &'a Image,
    pub coverage: &'a Coverage,
    pub records: &'a Records,
    pub disk_queue: &'a DiskQueue,
    pub halt: &'a Halt,
}
