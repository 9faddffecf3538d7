package main

import (
	"fmt"

	"github.com/spf13/pflag"

	"github.com/somrpm/somrpm/internal/npyfile"
	"github.com/somrpm/somrpm/render"
	"github.com/somrpm/somrpm/rpm"
	"github.com/somrpm/somrpm/som"
)

// settings holds the flags that say how to train and colour a map.
type settings struct {
	som         som.Options
	rpm         rpm.Options
	rigidities  []float64
	scheme      render.Scheme
	weightsPath string
}

func (s *settings) defineSettings(flags *pflag.FlagSet) {
	o := &s.som
	flags.Var(parsed{"N|RxC", func(text string) (err error) {
		o.Rows, o.Cols, err = parseSize(text)
		return err
	}}, "size", "neurons a side, or rows and columns (default 20)")
	flags.IntVar(&o.Epochs, "epochs", 0, "passes over the pixels (default 200)")
	flags.Float64Var(&o.SigmaMin, "sigma-min", 0, "last radius, as a share of the map's shorter side (default 0.05)")
	flags.Uint64Var(&o.Seed, "seed", 0, "seed of every random choice")
	flags.StringVar(&s.weightsPath, "init-weights", "", "start from `W.npy`, of shape (rows, cols, channels)")
	s.defineShared(flags)
}

// defineShared defines the settings that a sweep does not vary.
func (s *settings) defineShared(flags *pflag.FlagSet) {
	o := &s.som
	flags.Float64Var(&o.SigmaMax, "sigma-max", 0, "first radius (default 0.2)")
	nameVar(flags, &o.Topology, "topology", "hexagonal (default) or square")
	flags.BoolVar(&o.Sheet, "sheet", false, "a map with edges, instead of a torus")
	nameVar(flags, &o.Init, "init", "initial weights: random (default) or pca")
	nameVar(flags, &o.Neighbourhood, "neighbourhood", "gaussian (default), triangle, bubble or mexican-hat")
	nameVar(flags, &o.Mode, "mode", "batch (default); or online: sequential, shuffled or random")
	flags.Float64Var(&o.RateMax, "lr-max", 0, "first learning rate of an online mode (default 0.5)")
	flags.Float64Var(&o.RateMin, "lr-min", 0, "last learning rate (default 0.01)")
	flags.IntVar(&o.Restarts, "restarts", 0, "train this many maps from successive seeds, and keep the best (default 1)")
	nameVar(flags, &o.Keep, "keep", "the best restart has the lowest te (default) or qe")
	nameVar(flags, &o.Decay, "decay", "of the radius: cosine (default), linear or exponential")
	nameVar(flags, &o.RateDecay, "lr-decay", "of the learning rate (default: as --decay)")

	flags.Float64SliceVar(&s.rigidities, "rigidity", []float64{0},
		"rigidity `P` of an RPM, from -1 (global) to 20 (local); repeatable")
	flags.Lookup("rigidity").DefValue = "0"
	nameVar(flags, &s.rpm.Distance, "distance",
		"between neurons: euclidean (default), cosine, cityblock, correlation, chebyshev or mahalanobis")
	flags.BoolVar(&s.rpm.SkipFlat, "skip-flat", false, "leave out the RPM's flat stage")
	flags.IntVar(&s.rpm.Rotations, "rotations", 0, "ways to try of laying the flat layout on the torus (default 20)")
	defineStage(flags, &s.rpm.Flat, "flat", "0.5", "10")
	defineStage(flags, &s.rpm.Toroidal, "toroidal", "0.01", "50")
	nameVar(flags, &s.scheme, "scheme", "colours: cielab (default), rgb or faithful")
}

func defineStage(flags *pflag.FlagSet, stage *rpm.Stage, name, usualRate, usualPatience string) {
	flags.Float64Var(&stage.Rate, name+"-rate", 0, "step size of the RPM's "+name+" stage (default "+usualRate+")")
	flags.Float64Var(&stage.Decay, name+"-decay", 0, "factor on that step at each iteration (default 0.9999)")
	flags.IntVar(&stage.Patience, name+"-patience", 0,
		"iterations with no lower energy that end it (default "+usualPatience+")")
	flags.IntVar(&stage.MaxIterations, name+"-iterations", 0, "the most iterations of it (default 10000)")
}

func (s *settings) loadWeights() error {
	if s.weightsPath == "" {
		return nil
	}
	weights, shape, err := npyfile.LoadMatrix(s.weightsPath)
	if err != nil {
		return err
	}
	o := &s.som
	o.InitialWeights = weights
	if len(shape) == 3 && o.Rows == 0 {
		o.Rows, o.Cols = shape[0], shape[1]
	}
	if len(shape) > 3 || len(shape) == 3 && (o.Rows != shape[0] || o.Cols != shape[1]) {
		return fmt.Errorf("%s has shape %v, which is not (rows, cols, channels) of the map", s.weightsPath, shape)
	}
	return nil
}
