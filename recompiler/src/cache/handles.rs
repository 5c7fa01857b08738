//! What the caches hand out.

use std::fmt;
use std::ops::Deref;

use serde::{Deserialize, Serialize};

use super::key::Digest;
use super::sharing::Shared;
use super::statistics::LiveWords;
use crate::resources::{Bindings, ResourcePlan};

/// The hash of a module's words and bindings, by which pipelines can know it after its words are gone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ModuleId(pub(super) Digest);

impl fmt::Display for ModuleId {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(out)
    }
}

/// What a pipeline takes from a module besides its words.
#[derive(Default, Hash, Serialize, Deserialize)]
pub(super) struct Needs {
    pub bindings: Bindings,
    pub runs_whole_waves: bool,
}

pub(super) struct LiveModule {
    pub id: ModuleId,
    pub words: Shared<LiveWords>,
    pub needs: Needs,
}

/// A use of a module. Its words are freed when the last use is dropped.
#[derive(Clone)]
pub struct CachedModule(pub(super) Shared<LiveModule>);

impl CachedModule {
    /// The same for identical modules, whichever requests they came from.
    pub fn id(&self) -> ModuleId {
        self.0.id
    }

    /// The SPIR-V.
    pub fn words(&self) -> &[u32] {
        &self.0.words.words
    }

    /// What a host must bind to run it.
    pub fn bindings(&self) -> &Bindings {
        &self.0.needs.bindings
    }

    /// See [`Module::runs_whole_waves`](crate::Module::runs_whole_waves).
    pub fn runs_whole_waves(&self) -> bool {
        self.0.needs.runs_whole_waves
    }
}

impl fmt::Debug for CachedModule {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "CachedModule({}, {} words)", self.id(), self.words().len())
    }
}

/// A use of a resource plan, which shaders with equal plans share.
#[derive(Clone)]
pub struct CachedPlan(pub(super) Shared<Shared<ResourcePlan>>);

impl Deref for CachedPlan {
    type Target = ResourcePlan;

    fn deref(&self) -> &ResourcePlan {
        &self.0
    }
}

impl fmt::Debug for CachedPlan {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        ResourcePlan::fmt(self, out)
    }
}
