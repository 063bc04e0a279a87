use std::{any::Any, fmt::Debug};

use ringlab_core::{Error, KeyHasher, Ring};
use ringlab_jump::{History, HistoryRing, SlotAlgorithm};

/// Receives a ring in its own type, so that generic code can be compiled for each algorithm.
pub trait Wrap {
    /// The type that every ring is converted to.
    type Output: 'static;

    /// Converts `ring`.
    fn wrap<R: Ring + Clone + Debug + 'static>(ring: R) -> Self::Output;

    /// Converts a ring that has a [`History`].
    fn wrap_history_ring<A: SlotAlgorithm, H: KeyHasher + Debug + 'static>(
        ring: HistoryRing<A, H>,
    ) -> Self::Output {
        Self::wrap(ring)
    }
}

/// A ring whose algorithm is chosen at run time. Parsing the string form of a
/// [`Spec`](crate::Spec) gives an empty one.
#[derive(Debug)]
pub struct AnyRing {
    ring: Box<dyn ErasedRing>,
    history_methods: Option<HistoryMethods>,
}

trait ErasedRing: Ring + Any + Debug {
    fn clone_boxed(&self) -> Box<dyn ErasedRing>;
}

impl<R: Ring + Clone + Debug + 'static> ErasedRing for R {
    fn clone_boxed(&self) -> Box<dyn ErasedRing> {
        Box::new(self.clone())
    }
}

/// The methods of one [`HistoryRing`] type, which take a ring of that type.
#[derive(Clone, Copy, Debug)]
struct HistoryMethods {
    history: fn(&dyn Any) -> History,
    restore: fn(&mut dyn Any, History) -> Result<(), Error>,
}

impl AnyRing {
    ringlab_core::impl_key_lookups!();

    /// Returns [`HistoryRing::history`], or `None` if the algorithm keeps no history.
    pub fn history(&self) -> Option<History> {
        self.history_methods.map(|methods| (methods.history)(&*self.ring))
    }

    /// Calls [`HistoryRing::restore`], or [`Ring::set_nodes`] if the algorithm keeps no history.
    ///
    /// # Errors
    ///
    /// As for those methods, and [`Error::InvalidHistory`] if `history` has a vacant slot and the
    /// algorithm keeps no history.
    pub fn restore(&mut self, history: History) -> Result<(), Error> {
        match (self.history_methods, history.vacated.first()) {
            (Some(methods), _) => (methods.restore)(&mut *self.ring, history),
            (None, Some(&bucket)) => Err(Error::InvalidHistory { bucket }),
            (None, None) => self.set_nodes(history.nodes),
        }
    }
}

impl Wrap for AnyRing {
    type Output = Self;

    fn wrap<R: Ring + Clone + Debug + 'static>(ring: R) -> Self {
        Self { ring: Box::new(ring), history_methods: None }
    }

    fn wrap_history_ring<A: SlotAlgorithm, H: KeyHasher + Debug + 'static>(
        ring: HistoryRing<A, H>,
    ) -> Self {
        const SAME_TYPE: &str = "the methods are stored with a ring of their type";
        let methods = HistoryMethods {
            history: |ring| HistoryRing::<A, H>::history(ring.downcast_ref().expect(SAME_TYPE)),
            restore: |ring, history| {
                HistoryRing::<A, H>::restore(ring.downcast_mut().expect(SAME_TYPE), history)
            },
        };
        Self { ring: Box::new(ring), history_methods: Some(methods) }
    }
}

impl Clone for AnyRing {
    fn clone(&self) -> Self {
        Self { ring: self.ring.clone_boxed(), ..*self }
    }
}

impl Ring for AnyRing {
    ringlab_core::forward_ring!(this => *this.ring);
}
