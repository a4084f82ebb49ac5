//! The command line. It exits with 0 on success, 1 for a bad query or bad data, and 2 for bad usage.

mod args;
mod check;
mod destination;
mod explain;
mod progress;
mod query;
mod repl;
mod report;
mod verify;

use std::{net::SocketAddr, process::ExitCode, sync::Arc};

use args::{Cli, Command, Sources};
use clap::{CommandFactory, Parser};
use destination::Destination;
use isoql_planner::{Code, limits};
use secrecy::ExposeSecret;

use crate::{Engine, Error, Result, config::Expanded, output::printable, serve::Server};

/// An error, with the SQL that its spans point into.
struct Failure {
    error: Error,
    sql: String,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { error, sql: String::new() }
    }
}

type Outcome = Result<ExitCode, Failure>;

pub fn main() -> ExitCode {
    let cli = Cli::parse();
    let command = cli.command.unwrap_or(Command::Query(cli.query));
    let is_repl = matches!(&command, Command::Query(args) if args.is_interactive());
    // A reader's panic is reported as an error that names the fault in the file.
    let print_panic = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if std::thread::current().name() != Some(crate::parallel::THREAD) {
            print_panic(panic);
        }
    }));
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .enable_all()
        .thread_stack_size(limits::STACK_BYTES)
        .build();
    let outcome = runtime.map_err(|error| Error::internal(error).into()).and_then(|runtime| {
        // The work is spawned, since the main thread's stack is too small for the deepest queries.
        let mut work = runtime.spawn(run(command));
        let outcome = runtime.block_on(async {
            tokio::select! {
                done = &mut work => done.unwrap_or_else(|panic| Err(Error::internal(panic).into())),
                code = interrupted(is_repl) => {
                    // Dropping the work cancels its queries and removes its temporary files.
                    work.abort();
                    let _ = work.await;
                    tokio::time::sleep(std::time::Duration::from_millis(100)).await;
                    Ok(code)
                }
            }
        });
        runtime.shutdown_background();
        outcome
    });
    outcome.unwrap_or_else(|Failure { error, sql }| {
        report::print(&error.diagnostics, &sql, None);
        ExitCode::from(if matches!(error.code(), Code::InvalidConfig | Code::BadRequest) { 2 } else { 1 })
    })
}

/// Waits for a request to stop, and gives the exit code that it calls for. In the REPL, Ctrl-C is not one.
async fn interrupted(is_repl: bool) -> ExitCode {
    let ctrl_c = async { while tokio::signal::ctrl_c().await.is_ok() && is_repl {} };
    #[cfg(unix)]
    {
        use tokio::signal::unix::{SignalKind, signal};
        // Elsewhere a hang-up may be ignored on purpose, as `nohup` does.
        let hang_up = async || signal(SignalKind::hangup()).ok()?.recv().await;
        if let Ok(mut terminate) = signal(SignalKind::terminate()) {
            return tokio::select! {
                () = ctrl_c => ExitCode::from(130),
                _ = terminate.recv() => ExitCode::from(143),
                Some(()) = hang_up(), if is_repl => ExitCode::from(129),
            };
        }
    }
    ctrl_c.await;
    ExitCode::from(130)
}

async fn run(command: Command) -> Outcome {
    match command {
        Command::Query(args) if args.is_interactive() => repl::run(args).await,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "isoql", &mut script);
            Destination::open(None)?.whole(&String::from_utf8_lossy(&script))
        }
        Command::Query(args) => query::run(args).await,
        Command::Explain(args) => explain::run(args).await,
        Command::Verify { sql, sources } => verify::run(&sql, &sources).await,
        Command::Check { catalog, files } => check::run(&catalog, &files),
        Command::Serve { listen, sources } => serve(listen, &sources).await,
        Command::Catalog { output, sources } => {
            let (catalog, failures) = Engine::new(sources.config(None)?)?.catalog().await;
            if !failures.is_empty() {
                return Err(Error::from(
                    failures.into_iter().flat_map(|failure| failure.diagnostics).collect::<Vec<_>>(),
                )
                .into());
            }
            Destination::open(output.as_deref())?
                .whole(&(serde_json::to_string_pretty(&catalog).map_err(Error::internal)? + "\n"))
        }
    }
}

/// Closes the engine when the command stops, though tasks may still hold it.
struct Closing(Arc<Engine>);

impl Drop for Closing {
    fn drop(&mut self) {
        self.0.close();
    }
}

async fn serve(listen: Option<SocketAddr>, sources: &Sources) -> Outcome {
    let mut config = sources.config(None)?;
    let mut settings = std::mem::take(&mut config.server);
    settings.listen = listen.map(Expanded).or(settings.listen);
    let engine = Arc::new(Engine::new(config)?.with_cache());
    let _closing = Closing(engine.clone());
    let server = Server::bind(engine.clone(), settings).await?;
    let url = format!("http://{}", server.address()?);
    let token = server.fresh_token.as_ref().map(ExposeSecret::expose_secret);
    let link = token.map(|token| format!("token: {token}\nplayground: {url}/#token={token}\n"));
    Destination::open(None)?.whole(&format!("listening on {url}\n{}", link.unwrap_or_default()))?;
    tokio::spawn(async move {
        for failure in engine.survey().await.1 {
            eprintln!("warning: {}", printable(&failure.to_string()));
        }
    });
    server.run().await?;
    Ok(ExitCode::SUCCESS)
}
