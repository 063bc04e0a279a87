use ringlab_core::Tier;
use ringlab_report::{Report, Table, format};
use sysinfo::{CpuRefreshKind, RefreshKind, System};

/// What a reader needs to repeat a run.
pub struct Provenance {
    /// The command line.
    pub command: String,
    /// The seed of every cluster and key.
    pub seed: u64,
}

impl Provenance {
    /// Adds a section with the command, the seed, the CPU and the versions to `report`.
    pub fn add_to(&self, report: &mut Report) {
        let system =
            System::new_with_specifics(RefreshKind::nothing().with_cpu(CpuRefreshKind::nothing()));
        let cpus = system.as_ref().map_or(&[][..], System::cpus);
        let brand = cpus.first().map_or("unknown", |cpu| cpu.brand().trim());
        let cores = format::counted(cpus.len() as u64, "core");
        let simd_level = Tier::available().last().unwrap_or(Tier::Baseline).name();
        let properties = [
            ("command", self.command.clone()),
            ("seed", self.seed.to_string()),
            ("CPU", format!("{brand}, {cores}, SIMD level {simd_level}")),
            ("build", format!("{}, {} profile", env!("RINGLAB_TARGET"), env!("RINGLAB_PROFILE"))),
            (
                "versions",
                format!("ringlab {}, {}", env!("CARGO_PKG_VERSION"), env!("RINGLAB_RUSTC")),
            ),
        ];
        report.add_heading("This run");
        report.add_table(Table::new(
            ["property", "value"],
            properties.map(|(name, value)| [name.into(), value]),
        ));
    }
}
