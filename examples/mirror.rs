//! Mirrors a bundle or catalog with every image that it needs.
//!
//! ```sh
//! cargo run --example mirror -- quay.io/acme/widget-bundle:v1.2.0 mirror.example/operators
//! ```
//!
//! The files that point a cluster at the mirror are written into `cluster-files/`.

use std::error::Error;
use std::path::Path;
use std::process::ExitCode;
use std::{env, fs};

use olm_bundle::{Client, Event, Mirror};

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let [source, destination] = arguments.as_slice() else {
        report_problem("usage: mirror SOURCE DEST");
        return ExitCode::FAILURE;
    };

    match mirror(source, destination).await {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            report_problem(&format!("error: {error}"));
            ExitCode::FAILURE
        }
    }
}

async fn mirror(source: &str, destination: &str) -> Result<(), Box<dyn Error>> {
    let client = Client::new().on_event(|event| {
        if let Event::Warning { message, .. } = event {
            report_problem(&format!("warning: {message}"));
        }
    });

    // A dry run would stop at the plan.
    let plan = Mirror::to(destination)?
        .source(source.parse()?)
        .plan(&client)
        .await?;
    println!("{} bytes to move", plan.bytes());

    let report = plan.run().await?;
    for image in report.copied() {
        println!("copied {image}");
    }
    for image in report.unchanged() {
        println!("unchanged {image}");
    }
    for (image, error) in report.failures() {
        println!("failed {image}: {error}");
    }

    // This fails if any image did.
    let directory = Path::new("cluster-files");
    for (name, content) in report.cluster_files()? {
        fs::create_dir_all(directory)?;
        fs::write(directory.join(name), content)?;
        println!("wrote {name}");
    }
    Ok(())
}

#[allow(clippy::print_stderr)]
fn report_problem(text: &str) {
    eprintln!("{text}");
}
