//! Writes files so that a failed run leaves earlier output intact, and no input, other output or
//! user's file is overwritten.

mod atomic_file;
mod directory;
mod input_files;
mod manifest;
mod temp_file;

pub use atomic_file::AtomicFile;
pub use directory::OutputDirectory;
pub use input_files::InputFiles;
