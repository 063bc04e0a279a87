//! Tests the ranker with chosen draws, to force cases that real hashes rarely produce.

use ringlab_core::{Members, Node, Tier, math::draw};
use ringlab_rendezvous::ranker::{Draw, Ranker, Word};

const DRAW_COUNT: f64 = 4_294_967_296.0;

/// Each node always draws its own word.
#[derive(Clone, Copy, Debug)]
struct FixedDraw;

impl Draw<1> for FixedDraw {
    #[inline(always)]
    fn draw<W: Word>(&self, _: [W; 2], [word]: [W; 1]) -> W {
        word
    }
}

/// Checks every ranking method on the draws of `choose_draw`, for many cluster sizes and weights.
fn check_rankings(choose_draw: impl Fn(DrawInput) -> u32) {
    let weightings: [fn(usize) -> u32; 5] = [
        |_| 7,
        |offset| offset as u32 + 1,
        |offset| 1 + offset as u32 % 2,
        |offset| if offset == 2 { 1_000_000 } else { 1 },
        |offset| u32::MAX >> (offset % 32),
    ];
    // Scalar, one block, unfiltered, prefiltered, and prefiltered in several groups.
    for count in [4, 6, 16, 70, 385, 1100] {
        for weight in weightings {
            // Listed in reverse after a node of weight 0, so that offsets and indices differ.
            let node = |offset| Node::weighted(format!("{offset:04}"), weight(offset));
            let nodes = [Node::weighted("idle", 0)].into_iter().chain((0..count).rev().map(node));
            let members = Members::new(nodes.collect()).unwrap();
            let total = (0..count).map(|offset| f64::from(weight(offset))).sum::<f64>();
            for round in 0..12 {
                let make_input = |offset| DrawInput {
                    round,
                    from_end: count - 1 - offset,
                    random: draw(round as u64, offset as u64) as u32,
                    share: f64::from(weight(offset)) / total,
                };
                let draws: Vec<u32> = (0..count).map(make_input).map(&choose_draw).collect();
                let compute_score = |&offset: &usize| {
                    -libm::log(1.0 - (f64::from(draws[offset]) + 0.5) / DRAW_COUNT)
                        / f64::from(weight(offset))
                };
                let mut offsets: Vec<usize> = (0..count).collect();
                offsets.sort_by_cached_key(|offset| compute_score(offset).to_bits());
                let expected: Vec<u32> =
                    offsets.iter().map(|offset| (count - offset) as u32).collect();

                let mut ranker = Ranker::new(FixedDraw);
                ranker.rebuild(&members, &|node| [draws[node.name().parse::<usize>().unwrap()]]);
                check_simd_levels(ranker, &expected);
            }
        }
    }
}

fn check_simd_levels(mut ranker: Ranker<FixedDraw, 1>, expected: &[u32]) {
    for tier in Tier::available() {
        ranker.set_tier(tier);
        assert_eq!(ranker.find_owner(0), Some(expected[0] as usize), "{tier:?}");
        for count in [1, 3, 4, 6, 7, 49] {
            let mut top = vec![0; count];
            let written_count = ranker.find_top_k(0, &mut top);
            assert_eq!(top[..written_count], expected[..count.min(expected.len())], "{tier:?}");
        }
        assert_eq!(ranker.list_top_k(0, usize::MAX), expected);
        let accepted =
            ranker.find_accepted(0, &mut |index| !expected[..3].contains(&(index as u32)));
        assert_eq!(accepted, Some(expected[3] as usize));
    }
}

/// The inputs from which a test chooses a node's draw.
struct DrawInput {
    round: usize,
    /// How many nodes come after it in order of name.
    from_end: usize,
    random: u32,
    /// Its share of the weight.
    share: f64,
}

impl DrawInput {
    /// Returns the draw whose score `expected_rank` nodes are expected to be below.
    fn draw_at_rank(&self, expected_rank: f64) -> u32 {
        (-(-expected_rank * self.share).exp_m1() * DRAW_COUNT) as u32
    }

    fn fraction(&self) -> f64 {
        f64::from(self.random) / DRAW_COUNT
    }
}

#[test]
fn too_few_nodes_pass_prefilter() {
    check_rankings(|node| {
        if node.from_end < node.round % 4 {
            node.draw_at_rank(node.fraction())
        } else {
            node.random | 1 << 31
        }
    });
}

#[test]
fn top_scores_straddle_prefilter_threshold() {
    check_rankings(|node| match node.random % 32 {
        0 => node.draw_at_rank(7.5 + 2.0 * node.fraction()),
        _ => node.draw_at_rank(9.0 + 50.0 * node.fraction()),
    });
}

#[test]
fn every_node_passes_prefilter() {
    check_rankings(|node| node.draw_at_rank(node.fraction()));
}

#[test]
fn scores_nearly_tie() {
    for (expected_rank, closeness) in [(0.001, 0.1), (1.0, 1e-6), (1.0, 1e-4), (3.0, 1e-2)] {
        check_rankings(|node| match node.from_end % 200 < 4 || node.share > 0.5 {
            true => node.draw_at_rank(expected_rank * (1.0 + closeness * node.fraction())),
            false => u32::MAX,
        });
    }
}

#[test]
fn draws_tie_at_either_extreme() {
    check_rankings(|node| (node.random % 5) << (node.round % 3));
    check_rankings(|node| u32::MAX - node.random % (1 + node.round as u32));
}

#[test]
fn top_nodes_share_a_lane() {
    check_rankings(|node| {
        if node.from_end % 16 == node.round {
            node.draw_at_rank(4.0 * node.fraction())
        } else {
            node.random
        }
    });
}
