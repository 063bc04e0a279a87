use super::{
    fixture::{Fixture, count_keys, make_cluster, make_node, make_weighted_cluster},
    lookups::ensure_no_owners,
    report::{Outcome, ensure, skip_check},
};
use crate::{Balance, Error, Ring, fair_shares};

/// The z-score at which a chi-squared test fails: one false positive in 3 million tests.
const MAX_Z_SCORE: f64 = 5.0;

/// Checks that the key counts fit the ring's exact shares, or its weights if it has no shares.
fn ensure_loads_fit(ring: &dyn Ring, keys: &[Vec<u8>]) -> Outcome {
    let shares = ring.shares().unwrap_or_else(|| fair_shares(ring.nodes()));
    let counts = count_keys(ring, keys);
    let expected = shares.iter().map(|share| share * keys.len() as f64);
    let statistic: f64 = counts.iter().zip(expected).map(|(c, e)| (c - e).powi(2) / e).sum();
    // Wilson and Hilferty: the cube root of a chi-squared variable is nearly normal.
    let freedom = (counts.len() - 1) as f64;
    let variance = 2.0 / (9.0 * freedom);
    let score = ((statistic / freedom).cbrt() - (1.0 - variance)) / variance.sqrt();
    ensure!(score < MAX_Z_SCORE, "loads of {counts:?} do not fit shares of {shares:?}");
    Ok(())
}

fn ensure_balanced(fixture: &Fixture, ring: &dyn Ring) -> Outcome {
    ensure_loads_fit(ring, &fixture.keys)?;
    let Some(shares) = ring.shares() else { return Ok(()) };
    ensure!((shares.iter().sum::<f64>() - 1.0).abs() < 1e-9, "the shares do not sum to 1");
    let ratios =
        shares.iter().zip(fair_shares(ring.nodes())).map(|(share, expected)| share / expected);
    let peak = ratios.fold(0.0, f64::max);
    let limit = match fixture.capabilities.balance {
        Balance::Even => 1.0 + 1e-9,
        Balance::Close => 4.0 / 3.0,
        // Still far below what a light node gets if weights are ignored.
        Balance::Unpromised => 2.0,
    };
    ensure!(peak < limit, "a node has {peak} times its share");
    Ok(())
}

pub(super) fn check_loads(fixture: &Fixture) -> Outcome {
    if fixture.capabilities.balance == Balance::Unpromised {
        return skip_check("it guarantees no balance");
    }
    let sizes: &[usize] =
        if fixture.capabilities.balance == Balance::Even { &[2, 12, 17, 100] } else { &[12] };
    for &count in sizes {
        let mut ring = fixture.build(&make_cluster(count))?;
        ensure_balanced(fixture, &ring)?;
        if fixture.takes_hasher {
            let sequential_keys: Vec<_> =
                (0..1000).map(|i| format!("user:{i}").into_bytes()).collect();
            ensure_loads_fit(&ring, &sequential_keys)?;
        }
        for i in (0..count).step_by(3).filter(|_| count > 2) {
            ring.remove(&format!("mc-{i}"))?;
        }
        ensure_loads_fit(&ring, &fixture.keys)?;
    }
    Ok(())
}

pub(super) fn check_weights(fixture: &Fixture) -> Outcome {
    if !fixture.capabilities.weights {
        let mut ring = fixture.build(&make_weighted_cluster(&[2, 2]))?;
        let unequal =
            [ring.add(make_node("light")), ring.set_nodes(make_weighted_cluster(&[1, 1, 2]))];
        let is_rejected =
            unequal.iter().all(|result| matches!(result, Err(Error::UnequalWeights(..))));
        ensure!(is_rejected && ring.nodes().len() == 2, "unequal weights gave {unequal:?}");
        return Ok(());
    }
    ensure_balanced(fixture, &fixture.build(&fixture.make_mixed_cluster(12))?)?;
    ensure_balanced(fixture, &fixture.build(&make_weighted_cluster(&[3, 3, 12, 24]))?)?;

    // Weights given in MiB must be followed in little memory, or rejected.
    match fixture.build(&make_weighted_cluster(&[262_144, 524_288])) {
        Ok(ring) if ring.memory_bytes() > 1 << 24 => Err("large weights took much memory".into()),
        Ok(ring) if fixture.takes_hasher => ensure_balanced(fixture, &ring),
        Ok(_) | Err(Error::TooManyPoints { .. }) => Ok(()),
        Err(Error::Invalid(_) | Error::InvalidSetting { .. } | Error::InvalidNode { .. })
            if !fixture.takes_hasher =>
        {
            Ok(())
        }
        Err(other) => Err(other.into()),
    }
}

pub(super) fn check_zero_weights(fixture: &Fixture) -> Outcome {
    if !fixture.capabilities.drains {
        return skip_check("its program rejects weight 0, or counts it as 1");
    }
    ensure_no_owners(&fixture.build(&make_weighted_cluster(&[0, 0, 0]))?)?;
    let mut grown = fixture.build(&make_weighted_cluster(&[0]))?;
    make_weighted_cluster(&[0, 1, 0, 1]).drain(1..).try_for_each(|node| grown.add(node))?;
    for ring in [fixture.build(&make_weighted_cluster(&[0, 1, 0, 1]))?, grown] {
        let counts = count_keys(&ring, &fixture.keys);
        ensure!(counts[1] + counts[3] == fixture.keys.len() as f64, "the loads were {counts:?}");
    }
    Ok(())
}
