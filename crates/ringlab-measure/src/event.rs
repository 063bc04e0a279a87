use ringlab_core::Node;

/// One step of a membership change. Nodes are selected by name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Event {
    /// A node is added at the end of the list.
    Add(Node),
    /// A node is removed from the list.
    Remove(String),
    /// A node stays listed, but is out of service.
    Down(String),
    /// A down node returns to service.
    Up(String),
    /// A node gets another weight.
    Reweight(String, u32),
}

impl Event {
    /// Returns the name of the affected node.
    pub fn name(&self) -> &str {
        match self {
            Self::Add(node) => node.name(),
            Self::Remove(name) | Self::Down(name) | Self::Up(name) | Self::Reweight(name, _) => {
                name
            }
        }
    }
}
