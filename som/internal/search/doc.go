// Package search finds each sample's nearest neurons exactly, while skipping
// most of the arithmetic.
//
// # Why it is exact
//
// "Nearest" is defined by kernel.Level.Distance in float64, the lowest index
// winning a tie. Everything else here only rules out neurons that cannot win.
//
// Centre a sample x and a neuron w on any point. The nearest neuron has the
// highest score s = x·w − ½‖w‖². Split both vectors along any orthonormal
// basis, into coordinates (x', w') and residuals of length r and q. By the
// Cauchy–Schwarz inequality,
//
//	lower = x'·w' − ½‖w‖² − r·q  ≤  s  ≤  lower + 2·r·q = upper
//
// A neuron whose upper score is below another's lower score cannot be the
// nearest; one below two others' cannot be second either. If one neuron is
// left, it has won, and the sample is not even read.
//
// If a few are left, they meet in pairs. The residuals change the difference
// of two scores by at most r times the distance between the two neurons'
// residuals, and for adjacent neurons that is far less than r times their sum.
//
// Float64 distances decide among those that are still left. For a sparse sample,
// scores from its few stored values come first, and settle the matter if one leads clearly.
//
// Weights are local averages, so a few dozen of their own principal directions
// leave q tiny. The basis and the centre affect only how many neurons are left.
// With no basis, x' is x itself: that is the plain search.
//
// # From one pass to the next
//
// Samples are stored in blocks, sorted so that those in a block are alike.
// A sample's floor is the highest lower score of any neuron. A neuron's lead
// in a block is the most by which its upper score exceeds the floor of a sample
// there. So a neuron with a negative lead wins no sample of the block, and sets
// no floor. The ledger keeps a bound on every lead, and a pass scores only the
// rivals, whose bounds are not negative. That also measures their leads afresh.
//
// Let a ball of centre m and radius ρ hold the block's coordinates, and let R
// be its longest residual. When a neuron's coordinates move by d and its
// residual grows by g, or by 0 if it shrinks, then for every sample of the block
//
//	the upper score rises by at most  shift + spread
//	the lower score falls by at most  spread − shift
//
// where shift = m·d − Δ½‖w‖² and spread = ρ·‖d‖ + R·g. This is
// Cauchy–Schwarz again, on (x' − m)·d. A floor falls no further than the
// lower score of the neuron that set it, and that neuron was a contender: its
// lead was not negative. So a lead rises by at most the neuron's own rise plus
// the greatest fall of a contender, and the ledger adds that much to each bound.
//
// Neurons that are near one another move together, so their shifts nearly cancel,
// and the ball is small. Nothing here assumes that a move is small, though:
// a sudden one makes every neuron a rival. A new frame starts a new ledger.
//
// # Sweeping
//
// No basis helps against weights that are as noisy as the samples: initial ones, or those of channels that were
// scaled to equal noise. Each sample is then swept: scored in all its channels against patches of 16 adjacent neurons.
// Sparse samples are centred on the ground, which is each channel's usual value, so that only their other values count.
// Float64 decides among the neurons whose upper score reaches the highest lower one.
//
// A pass leaves each sample a reach, which its winner is within, and for each patch a distance that all of that
// patch's neurons are beyond. By the triangle inequality, a neuron's distance changes by no more than its drift,
// which is how far it has moved. So the next pass adds the winner's drift to the reach, takes the patch's greatest
// drift off its distance, and skips every patch that is still out of reach. (This is Yinyang k-means' group filter:
// Ding and others, ICML 2015.) For the two nearest neurons, the reach covers both.
//
// # Rounding
//
// The bounds are computed in float32 and widened to cover every error. With k
// coordinates and D channels:
//
//   - Centring, projecting, the basis's departure from orthonormality and the
//     deciding distance itself are float64 sums of at most D terms, and at most
//     64 of those combine. They move a squared length or a score by less than
//     (D+64)·2⁻⁴⁴ times the squared lengths involved. That much is added under
//     the root of r and q, and to each vector's margin.
//   - Narrowing to float32, the k+2 terms of the lower score, and the three
//     operations that follow err by less than c·(‖x‖‖w‖ + ‖w‖²), where
//     c = (k+16)·2⁻²³. With a basis, that is below c·‖x‖²/2 + c·‖w‖²·3/2, one part
//     for each vector's margin. The plain search has no residuals, so it
//     carries the product exactly, as r = √c·‖x‖ and q = √c·‖w‖.
//   - Vectors are scaled by a power of two, and those longer than 2³⁰ are not
//     trusted: such a neuron forces a new scale, and such a sample is compared
//     with every neuron. So nothing overflows, and underflow costs less than the
//     2⁻⁷⁰ that every margin includes.
//
// A neuron's margin is taken off its lower score and added to its upper one.
// A sample's margin is the same for all neurons, so twice it lowers the floor.
// A pair's comparison allows for both neurons' margins and for the sample's.
//
// Carrying a lead for one pass takes fewer than 8 sums like a score's: the old
// and new scores of the neuron and of the contender, their two rises, and the
// additions. So each spread also has 8·c·(‖x‖² + ‖w‖²), for the block's longest
// sample and both the old and the new neuron, and any growth of the neuron's margin.
//
// Two scores from a sparse sample's stored values are clearly apart if they
// differ by more than (D+64)·2⁻⁴⁴ times the three squared lengths.
//
// A swept score that takes n additions in a row errs by less than c·(‖x‖‖w‖ + ‖w‖²), for the patch's longest
// neuron, where c = (n+16)·2⁻²⁴ + (D+64)·2⁻⁴⁴. Its margin also has (D+64)·2⁻⁴⁴·‖x‖², within which float64 may
// call a tie. To turn a score into a distance, ‖x‖² is moved by 2⁻²⁰ of itself, to the safe side. Each pass
// adds 2⁻²⁰ of every length involved to the drifts, which covers the narrowing and the carrying.
package search
