package somrpm

import (
	"runtime/debug"
	"strings"
	"time"

	"github.com/somrpm/somrpm/hyperspectral"
)

// An Origin is what a model's Recipe does not say of how it was made.
type Origin struct {
	// Version is that of the library which made the model. It is empty for one of format 1 or 2.
	Version string `json:"version,omitempty"`
	// Applied is set if the SOM was trained on other data, and then applied to the model's cube.
	Applied bool `json:"applied,omitempty"`
	// Without names the regions that refits have left out, the earliest first.
	Without []string `json:"without,omitempty"`
	// Sources are known only to the caller, which may fill them in.
	Sources Sources `json:"sources,omitzero"`

	// ReadTime is for opening the cubes, and SOMTime from there to the final weights, BMUs and errors.
	// The times are not saved.
	ReadTime time.Duration `json:"-"`
	SOMTime  time.Duration `json:"-"`
	RPMTime  time.Duration `json:"-"`
}

// Sources are the files that a model was made from, by their paths.
type Sources struct {
	// Cubes has one for each image. If it is set, whatever has no path below came from no file.
	Cubes []string `json:"cubes,omitempty"`
	// Reading is as it was asked for, without the lists that came from files.
	Reading hyperspectral.Reading `json:"reading,omitzero"`
	Mask    string                `json:"mask,omitempty"`
	// Labels is a model whose labels were taken. A list of them is in the Reading.
	Labels string `json:"labels,omitempty"`
	// Peaks lists those that were summed, unless they were picked from the cubes.
	Peaks          string `json:"peaks,omitempty"`
	PickedPeaks    bool   `json:"picked_peaks,omitempty"`
	InitialWeights string `json:"initial_weights,omitempty"`
	// Model is the one that was applied.
	Model string `json:"model,omitempty"`
}

const (
	modulePath = "github.com/somrpm/somrpm"
	release    = "0.3"
)

// Version returns the library's release, followed by the version of its module if the build knows that.
func Version() string {
	build, isKnown := debug.ReadBuildInfo()
	if !isKnown {
		return release
	}
	for _, module := range append(build.Deps, &build.Main) {
		if module.Path == modulePath && module.Replace == nil && strings.HasPrefix(module.Version, "v") {
			return release + " (" + module.Version + ")"
		}
	}
	return release
}
