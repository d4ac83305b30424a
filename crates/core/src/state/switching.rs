//! Which process each thread belongs to, and the change of address space between two of them.

use std::mem::swap;

use klee_ir::Program;
use klee_memory::{Allocator, Object, ObjectKind};

use super::family::{AddressSpace, Family, KERNEL_PREFIX, LASTING_PREFIX};
use super::process::Process;
use super::scheduler::ThreadStatus;

impl Process {
    pub fn family(&self) -> Option<&Family> {
        self.extras.scheduler.as_ref()?.family.as_ref()
    }

    pub fn family_mut(&mut self) -> Option<&mut Family> {
        self.extras.make_mut().scheduler.as_mut()?.family.as_mut()
    }

    /// The number of the process that the thread belongs to. The first is 0.
    pub fn owner_of(&self, thread: usize) -> usize {
        (self.extras.scheduler.as_ref()).map_or(0, |scheduler| scheduler.owners[thread])
    }

    /// The threads of the running process, with its suspended stacks.
    pub fn own_threads(&self) -> impl Iterator<Item = usize> {
        let own = self.owner_of(self.running);
        (0..self.threads.len()).filter(move |thread| self.owner_of(*thread) == own)
    }

    /// The stacks of the running process that `swapcontext` or `setcontext` has left.
    pub fn suspended_stacks(&self) -> impl Iterator<Item = usize> {
        let scheduler = self.extras.scheduler.as_ref();
        self.own_threads().filter(move |thread| {
            scheduler.is_some_and(|it| it.statuses[*thread] == ThreadStatus::Suspended)
        })
    }

    pub fn copy_address_space(&self) -> AddressSpace {
        AddressSpace {
            memory: self.memory.clone(),
            native: self.extras.native.clone(),
            abort_hook: self.extras.abort_hook,
            checking: self.extras.checking.clone(),
        }
    }

    /// Makes `thread` the running one, in the address space of its process.
    pub fn run_thread(&mut self, thread: usize, program: &Program) {
        let (old, new) = (self.owner_of(self.running), self.owner_of(thread));
        if old != new {
            self.publish_shared_pages();
            let statuses = self.scheduler_mut().statuses.clone();
            let has_ended = (self.own_threads()).all(|it| statuses[it] == ThreadStatus::Finished);
            let space = self.family_mut().and_then(|it| it.spaces[new].take());
            let mut space = space.expect("a process with a thread has an address space");
            (space.memory).adopt_objects(&self.memory, |object| is_kernels(program, object));
            self.swap_address_space(&mut space);
            if let Some(family) = self.family_mut().filter(|_| !has_ended) {
                family.spaces[old] = Some(space);
            }
        }
        self.running = thread;
    }

    /// Shows the other processes what the running one has written to shared mappings.
    pub fn publish_shared_pages(&mut self) {
        let scheduler = self.extras.make_mut().scheduler.as_mut();
        let Some(family) = scheduler.and_then(|it| it.family.as_mut()) else {
            return;
        };
        let ours = (family.shared_pages.iter()).filter_map(|origin| self.memory.get(*origin));
        for pages in ours.filter(|pages| pages.is_live()) {
            let is_same = |theirs: &Object| theirs.is_live() && theirs.address == pages.address;
            for space in family.spaces.iter_mut().flatten() {
                if space.memory.get(pages.origin).is_some_and(is_same) {
                    space.memory.object_mut(pages.origin).contents = pages.contents.clone();
                }
            }
        }
    }

    /// Gives the running process's memory to `parent`, which has not run since its `vfork`. The
    /// parent keeps its own descriptors, signals and whatever else lasts across `exec`.
    pub fn return_memory(&mut self, parent: usize, program: &Program) {
        let (memory, checking) = (self.memory.clone(), self.extras.checking.clone());
        let spaces = self.family_mut().map(|family| &mut family.spaces);
        let Some(space) = spaces.and_then(|it| it.get_mut(parent)?.as_mut()) else {
            return;
        };
        space
            .memory
            .adopt_objects(&memory, |object| match object.kind {
                ObjectKind::Global(id) => !program.globals[id].name.starts_with(LASTING_PREFIX),
                _ => true,
            });
        // Locals and placed pages are not adopted, since the parent has a stack of its own.
        for origin in memory.unshared_objects(&space.memory) {
            if let (Some(written), Some(_)) = (memory.get(origin), space.memory.get(origin))
                && (written.kind == ObjectKind::Local || origin.is_placed())
            {
                space.memory.object_mut(origin).contents = written.contents.clone();
            }
        }
        space.checking.allocation_stacks = checking.allocation_stacks;
        space.checking.excused_blocks = checking.excused_blocks;
    }

    fn swap_address_space(&mut self, other: &mut AddressSpace) {
        let AddressSpace {
            memory,
            native,
            abort_hook,
            checking,
        } = other;
        let extras = self.extras.make_mut();
        swap(&mut self.memory, memory);
        swap(&mut extras.native, native);
        swap(&mut extras.abort_hook, abort_hook);
        swap(&mut extras.checking, checking);
    }
}

fn is_kernels(program: &Program, object: &Object) -> bool {
    match object.kind {
        ObjectKind::Global(id) => program.globals[id].name.starts_with(KERNEL_PREFIX),
        kind => kind == ObjectKind::Heap(Allocator::Kernel),
    }
}
