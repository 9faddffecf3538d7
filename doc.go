// Package somrpm turns hyperspectral images into similarity maps, in which
// pixels with similar spectra have similar colours.
//
// A toroidal self-organizing map (package som) summarises the spectra as
// neurons. A relational perspective map (package rpm) spaces the neurons over a
// torus by their spectral distances. A place on the torus gives a colour
// (package render), and each pixel takes the colour of its nearest neuron.
// [Fit] runs these steps from a [Recipe], and gives a [SOMRPMModel], which saves as one file. A program
// can also compose that struct from a SOM and RPMs of its own, and map a cube with [SOMRPMModel.Apply].
//
// A model has an [Image] of each cube. Bound to those cubes, as a [Dataset], it gives spectra, comparisons and scores.
//
// The zero value of every options struct is the recommended setting. Long calls take a
// context, which also carries the limits on threads and memory (package limits). Inputs are
// never modified, and a call that fails leaves the model as it was. A model is safe for
// concurrent queries. Copying one by value is cheap, and the copy's methods leave the first alone.
package somrpm
