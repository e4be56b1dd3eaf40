//! Fault simulation: a random workload in a hostile world. A seed replays its run.
//!
//! Safety is checked at every write. Then the faults stop, and everything must finish and fall silent.

mod invariants;
mod mischief;
mod workload;

use std::sync::Arc;

use fastrand::Rng;
use jobwright_driver::{Driver, Reply};
use jobwright_scenario::Scenario;
use jobwright_scenario::json::SECOND;

use self::invariants::Invariants;
use self::mischief::Mischief;
use crate::network::Weather;
use crate::timeline::{Happening, Timeline};
use crate::{Components, Observer, World};

const STORM: i64 = 200 * SECOND;
/// Long enough for every retry delay and timeout of a workload.
const RECOVERY: i64 = 2 * 3_600 * SECOND;
const SILENCE: i64 = 24 * 3_600 * SECOND;

/// A promise that was broken.
#[derive(Debug)]
pub struct Breach {
    pub what: String,
    pub scenario: String,
    pub timeline: Vec<Happening>,
}

/// Gives the number of requests that reached the server. `tamper` rewrites every reply, to plant a bug.
pub fn trial(seed: u64, components: &mut dyn Components, tamper: Option<fn(&mut Reply)>) -> Result<u64, Breach> {
    match run(seed, components, tamper, ()) {
        (Ok(requests), ()) => Ok(requests),
        (Err(what), ()) => {
            let timeline = run(seed, components, tamper, Timeline::default()).1.take();
            Err(Breach { what, scenario: workload::draw(&mut Rng::with_seed(seed)).to_string(), timeline })
        }
    }
}

fn run<O: Observer>(
    seed: u64,
    components: &mut dyn Components,
    tamper: Option<fn(&mut Reply)>,
    observer: O,
) -> (Result<u64, String>, O) {
    let mut rng = Rng::with_seed(seed);
    let scenario = match Scenario::from_text("workload", &workload::draw(&mut rng).to_string()) {
        Ok(scenario) => Arc::new(scenario),
        Err(error) => return (Err(error.to_string()), observer),
    };
    let mut world = World::new(scenario, components, (Invariants::default(), observer), seed);
    world.restart_with_budget([5.0, 20.0, 1_000.0][rng.usize(..3)], 10);
    world.network.weather = Weather { tamper, ..weather(&mut rng) };
    (weather_the_storm(&mut world, &mut rng), world.observer.1)
}

/// Each kind of fault is left out of some runs, since one kind can hide another.
fn weather(rng: &mut Rng) -> Weather {
    let mut sometimes = |most: i64| if rng.bool() { rng.i64(1..=most) } else { 0 };
    Weather {
        failure: sometimes(25) as u8,
        lost_reply: sometimes(25) as u8,
        crash: sometimes(12) as u8,
        latency: sometimes(800),
        lag: [sometimes(15_000), sometimes(15_000), sometimes(15_000)],
        tamper: None,
    }
}

fn weather_the_storm<O: Observer>(world: &mut World<'_, (Invariants, O)>, rng: &mut Rng) -> Result<u64, String> {
    let pass = |world: &mut World<'_, (Invariants, O)>, span| {
        world.run_until(world.now + span).map_err(|error| error.to_string())?;
        world.observer.0.verdict()
    };
    let (calm, mut mischief) = (world.now + STORM, Mischief::new(rng));
    while world.now < calm {
        pass(world, rng.i64(1..20 * SECOND))?;
        if world.network.next().is_none() && world.controller.driver.as_ref().is_some_and(Driver::is_idle) {
            Invariants::check_statuses(&world.server)?;
        }
        mischief.strike(world, rng);
    }
    world.network.weather = Weather { tamper: world.network.weather.tamper, ..Weather::default() };
    mischief::make_amends(world);
    pass(world, RECOVERY)?;
    world.observer.0.check_rest(&world.server)?;
    let requests = world.observer.0.requests;
    pass(world, SILENCE)?;
    if world.observer.0.requests == requests { Ok(requests) } else { Err("the controller does not fall silent".into()) }
}
