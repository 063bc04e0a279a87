//! The default partitioners of Kafka's two families of producer.

use ringlab_core::{Capabilities, Crc32, Error, KeyHasher, Node, Ring};
use ringlab_modulo::ModuloRing;

/// The Java client's default partitioner for keyed records: a key goes to its [`Murmur2`] hash
/// modulo the number of [partitions](Partitions).
///
/// It agrees with kafka-python, and with librdkafka's `murmur2_random`. librdkafka's default is
/// [`KafkaCrc32Ring`].
///
/// ```
/// use ringlab_compat::{KafkaRing, Ring};
///
/// let topic = KafkaRing::from_nodes((0..12).map(|partition| partition.to_string()))?;
/// assert_eq!(topic.index("foobar"), Some(0x50E4_7BBE % 12));
/// # Ok::<(), ringlab_compat::Error>(())
/// ```
pub type KafkaRing = Partitions<Murmur2>;

/// librdkafka's default partitioner, `consistent_random`: a key goes to its CRC-32 modulo the
/// number of [partitions](Partitions). The empty key goes to one at random, so it has no owner.
///
/// It agrees with the clients that wrap librdkafka and leave its `partitioner` alone. It does not
/// agree with [`KafkaRing`]: producers of both kinds send one key to different partitions.
///
/// ```
/// use ringlab_compat::{KafkaCrc32Ring, Ring};
///
/// let topic = KafkaCrc32Ring::from_nodes((0..12).map(|partition| partition.to_string()))?;
/// assert_eq!(topic.index("123456789"), Some(0xCBF4_3926 % 12));
/// # Ok::<(), ringlab_compat::Error>(())
/// ```
pub type KafkaCrc32Ring = Partitions<Crc32>;

/// A Kafka topic, in which node number `i` is partition `i`.
///
/// Kafka never sends a keyed record to another partition. Marking one [down](Node::down) or
/// rejecting it in `get_where` here does, by the rule of [`Ring::index_where`].
#[derive(Clone, Debug)]
pub struct Partitions<P>(ModuloRing<P>);

/// A producer's hash of keys.
pub trait Partitioner: KeyHasher + Default {
    /// Whether the empty key is hashed like any other.
    const HASHES_EMPTY_KEY: bool;
}

impl Partitioner for Murmur2 {
    const HASHES_EMPTY_KEY: bool = true;
}

impl Partitioner for Crc32 {
    const HASHES_EMPTY_KEY: bool = false;
}

impl<P: Partitioner> Partitions<P> {
    /// Creates an empty ring. A producer has one hasher, so this is also the default.
    pub fn with_hasher(hasher: P) -> Self {
        Self(ModuloRing::with_hasher(hasher))
    }

    ringlab_core::impl_key_lookups!();
}

impl<P: Partitioner> Default for Partitions<P> {
    fn default() -> Self {
        Self::with_hasher(P::default())
    }
}

/// A modulo ring, except in `sync_nodes`: a partition's number is its index in the list as given.
impl<P: Partitioner> Ring for Partitions<P> {
    fn capabilities(&self) -> Capabilities {
        Capabilities { keeps_places: false, ..self.0.capabilities() }
    }

    #[inline]
    fn nodes(&self) -> &[Node] {
        self.0.nodes()
    }

    fn set_nodes(&mut self, nodes: Vec<Node>) -> Result<(), Error> {
        self.0.set_nodes(nodes)
    }

    fn add(&mut self, node: Node) -> Result<(), Error> {
        self.0.add(node)
    }

    fn remove(&mut self, name: &str) -> Result<Node, Error> {
        self.0.remove(name)
    }

    fn update_node(&mut self, node: Node) -> Result<(), Error> {
        self.0.update_node(node)
    }

    fn find_node(&self, name: &str) -> Option<usize> {
        self.0.find_node(name)
    }

    #[inline]
    fn hash_key(&self, key: &[u8]) -> Option<u64> {
        self.0.hash_key(key).filter(|_| P::HASHES_EMPTY_KEY || !key.is_empty())
    }

    #[inline]
    fn index_hashed(&self, hash: u64) -> Option<usize> {
        self.0.index_hashed(hash)
    }

    fn index_where_hashed(
        &self,
        hash: u64,
        accept: &mut dyn FnMut(usize) -> bool,
    ) -> Option<usize> {
        self.0.index_where_hashed(hash, accept)
    }

    fn fallback_order(&self, hash: u64, limit: usize) -> Vec<u32> {
        self.0.fallback_order(hash, limit)
    }

    fn memory_bytes(&self) -> usize {
        self.0.memory_bytes()
    }
}

/// 32-bit MurmurHash2 with Kafka's seed, and the top bit cleared as Kafka does.
#[derive(Clone, Copy, Debug, Default)]
pub struct Murmur2;

impl KeyHasher for Murmur2 {
    #[inline]
    fn hash(&self, bytes: &[u8]) -> u64 {
        (murmur2::murmur2(bytes, murmur2::KAFKA_SEED) & 0x7FFF_FFFF).into()
    }
}
