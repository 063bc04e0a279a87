use crate::Ring;

/// Expands to inherent `get` and `index` methods that take any `AsRef<[u8]>` key. Invoke it in an
/// inherent `impl` block of a ring type. The [`Ring`] methods that they shadow take `&[u8]`, since
/// a generic method could not be called on `dyn Ring`.
#[macro_export]
macro_rules! impl_key_lookups {
    () => {
        /// Returns the owner of `key`, or `None` if it has none, as when no node is live.
        #[inline]
        pub fn get(&self, key: impl AsRef<[u8]>) -> Option<&$crate::Node> {
            $crate::Ring::get(self, key.as_ref())
        }

        /// Returns the index of the owner of `key` in the node list.
        #[inline]
        pub fn index(&self, key: impl AsRef<[u8]>) -> Option<usize> {
            $crate::Ring::index(self, key.as_ref())
        }
    };
}

/// Expands to the body of an `impl Ring` that forwards every call to another ring.
///
/// ```
/// use ringlab_core::{Ring, forward_ring};
///
/// struct Named<R>(String, R);
///
/// impl<R: Ring> Ring for Named<R> {
///     forward_ring!(this => this.1);
/// }
/// ```
#[macro_export]
macro_rules! forward_ring {
    ($this:ident => $ring:expr) => {
        $crate::forward_ring! { @shared $this => $ring;
            capabilities() -> $crate::Capabilities;
            nodes() -> &[$crate::Node];
            find_node(name: &str) -> Option<usize>;
            has_history() -> bool;
            hash_key(key: &[u8]) -> Option<u64>;
            get(key: &[u8]) -> Option<&$crate::Node>;
            get_hashed(hash: u64) -> Option<&$crate::Node>;
            index(key: &[u8]) -> Option<usize>;
            index_hashed(hash: u64) -> Option<usize>;
            index_batch(keys: &[&[u8]], indices: &mut [u32]) -> ();
            index_hashed_batch(hashes: &[u64], indices: &mut [u32]) -> ();
            index_where(key: &[u8], accept: &mut dyn FnMut(usize) -> bool) -> Option<usize>;
            index_where_hashed(hash: u64, accept: &mut dyn FnMut(usize) -> bool) -> Option<usize>;
            fallback_order(hash: u64, limit: usize) -> Vec<u32>;
            copies(key: &[u8], indices: &mut [u32]) -> ::std::result::Result<usize, $crate::Error>;
            copies_hashed(hash: u64, indices: &mut [u32])
                -> ::std::result::Result<usize, $crate::Error>;
            zone_search(zone_ids: &[u32]) -> Option<::std::sync::Arc<dyn $crate::ZoneSearch>>;
            subset_search(is_included: &[bool]) -> Option<::std::sync::Arc<dyn $crate::SubsetSearch>>;
            circle_owners() -> Option<&$crate::OwnerTable>;
            find_circle_slot(hash: u64) -> Option<usize>;
            shares() -> Option<Vec<f64>>;
            memory_bytes() -> usize;
        }
        $crate::forward_ring! { @exclusive $this => $ring;
            set_nodes(nodes: Vec<$crate::Node>) -> ::std::result::Result<(), $crate::Error>;
            sync_nodes(nodes: Vec<$crate::Node>) -> ::std::result::Result<(), $crate::Error>;
            add(node: $crate::Node) -> ::std::result::Result<(), $crate::Error>;
            remove(name: &str) -> ::std::result::Result<$crate::Node, $crate::Error>;
            update_node(node: $crate::Node) -> ::std::result::Result<(), $crate::Error>;
            set_tier(tier: $crate::Tier) -> ();
        }
    };
    (@shared $this:ident => $ring:expr;
        $($method:ident($($name:ident: $type:ty),*) -> $output:ty;)*
    ) => {$(
        #[inline]
        fn $method(&self, $($name: $type),*) -> $output {
            let $this = self;
            $crate::Ring::$method(&$ring, $($name),*)
        }
    )*};
    (@exclusive $this:ident => $ring:expr;
        $($method:ident($($name:ident: $type:ty),*) -> $output:ty;)*
    ) => {$(
        fn $method(&mut self, $($name: $type),*) -> $output {
            let $this = self;
            $crate::Ring::$method(&mut $ring, $($name),*)
        }
    )*};
}

impl<R: Ring + ?Sized> Ring for Box<R> {
    forward_ring!(this => **this);
}
