// Package segment describes a segmentation: how a model's neurons, and so its pixels, are split into phases or classes.
//
// These types are plain data, which a model keeps and saves. Package study makes them, and says what marks each segment.
package segment

import (
	"errors"
	"fmt"
	"image/color"
	"slices"
)

// Options are the settings of an automatic segmentation.
type Options struct {
	// Count is the number of segments. By default it is chosen from the data.
	Count int `json:"count,omitempty"`
}

// MaxCount is the most segments, or classes, that there can be.
const MaxCount = 64

// A Segment is some neurons. Its number, name and colour stay with it until it is deleted, or merged into another.
type Segment struct {
	// Number stands for it in label images.
	Number int `json:"number"`
	// Name is also that of the model's region for it.
	Name    string      `json:"name"`
	Colour  color.NRGBA `json:"colour"`
	Neurons []int       `json:"neurons"`
	// Groups lists what it is made of, among the groups that the method found.
	Groups []int `json:"groups,omitempty"`
	// Rare is set for a small segment that no mixture of the common ones explains.
	Rare bool `json:"rare,omitempty"`
	// Check is nil if the segment was not checked on held-out data, or has been merged since.
	Check *Check `json:"check,omitempty"`
	// Edited is set once someone has renamed or merged it.
	Edited bool `json:"edited,omitempty"`
}

// A Check is how a segment stands, in held-out data, against the one that it is least clearly told from.
type Check struct {
	Verdict Verdict `json:"verdict"`
	// Against is that one's number, or −1 if there were too few data to compare with any.
	Against int `json:"against"`
	// Difference is how far apart their compositions are, in units of one pixel's noise.
	Difference float64 `json:"difference"`
	// Score is that in standard errors, and Needed the score that confirms it.
	Score  float64 `json:"score"`
	Needed float64 `json:"needed"`
}

// A Verdict says whether two segments are different materials.
type Verdict string

// The verdicts.
const (
	Confirmed      Verdict = "confirmed"
	BrightnessOnly Verdict = "brightness only"
	Unconfirmed    Verdict = "unconfirmed"
)

// A Segmentation gives each neuron at most one segment, and says how they were found.
// Copies of a model share theirs, so replace it, and never write to it.
type Segmentation struct {
	Segments []Segment `json:"segments"`
	// Fingerprint identifies the SOM.
	Fingerprint string `json:"fingerprint"`
	// Found is the number of groups that the method found, before any were merged or deleted.
	// It is 0 if the method is not known.
	Found int `json:"found,omitempty"`
	// Transferred is set if the segments came with a model that was applied to this cube.
	Transferred bool `json:"transferred,omitempty"`

	// Empty lists the neurons that are in no segment because their pixels have no signal.
	Empty []int `json:"empty,omitempty"`
	// HeldOut says what data the segments were checked on, as in "half of the counts". It is empty if they were not.
	HeldOut string `json:"held_out,omitempty"`

	// Options, Common and Evidence are those of an automatic segmentation. If that was by k-means,
	// Common is the number of groups that it made; the rare ones were added to those.
	Options  Options `json:"options,omitzero"`
	Common   int     `json:"common,omitempty"`
	Evidence []Trial `json:"evidence,omitempty"`

	// Classes, Confidence and Confusion are those of a classification. The last two go if classes are merged or deleted.
	Classes *Classes `json:"classes,omitempty"`
	// Confidence is the estimated share of each neuron's pixels that are of its class.
	Confidence []float64 `json:"confidence,omitempty"`
	// Confusion[i][j] counts class i's examples that were taken for class j's, by a vote that never saw their block.
	Confusion [][]int `json:"confusion,omitempty"`

	// Notes say, each in a clause, what was left out or assumed.
	Notes []string `json:"notes,omitempty"`
}

// A Trial is how well some number of segments fits. It has a Distinctness, or else the measures of k-means.
type Trial struct {
	Count int `json:"count"`
	// Distinctness is how far the least distinct material lies from any blend of the others, over the sample's spread.
	Distinctness float64 `json:"distinctness,omitempty"`
	// Silhouette is the mean, over the pixels, of 1 − a/b, where a and b are the distances
	// from the pixel's neuron to the two nearest centres. Above 0.5, segments are distinct.
	Silhouette float64 `json:"silhouette,omitempty"`
	// Explained is the share of the variance among the neurons that lies between the segments.
	Explained float64 `json:"explained,omitempty"`
	// Mixtures counts the segments that are only a blend of others, as the border between two phases is.
	Mixtures int `json:"mixtures,omitempty"`
}

// Classes are pixels of known class, counted by their neurons on one SOM.
type Classes struct {
	// Names has one for each class, and Numbers what stands for it in label images.
	Names    []string  `json:"names"`
	Numbers  []int     `json:"numbers"`
	Examples []Example `json:"examples"`
	// Fingerprint identifies the SOM.
	Fingerprint string `json:"fingerprint"`
	// Files has the path of each image's labels, if they came from files.
	Files []string `json:"files,omitempty"`
	// Notes say, each in a clause, what was left out or assumed.
	Notes []string `json:"notes,omitempty"`
}

// An Example is some pixels of one class that one neuron wins.
type Example struct {
	Neuron int `json:"neuron"`
	Class  int `json:"class"`
	// Block is the part of the image that they lie in. Cross-validation leaves out one block at a time.
	Block  int `json:"block"`
	Pixels int `json:"pixels"`
}

// Check returns an error unless the segmentation, which may be nil, suits a SOM of so many neurons.
func (s *Segmentation) Check(neurons int) error {
	if s == nil {
		return nil
	}
	taken, numbers, names := make([]bool, neurons), map[int]bool{}, map[string]bool{}
	for _, segment := range s.Segments {
		if segment.Number < 0 || numbers[segment.Number] || names[segment.Name] {
			return fmt.Errorf("segment %q needs a name and a number, from 0, that no other has", segment.Name)
		}
		numbers[segment.Number], names[segment.Name] = true, true
		for _, k := range segment.Neurons {
			if k < 0 || k >= neurons || taken[k] {
				return fmt.Errorf("segment %q has neuron %d, which is another's, or not the SOM's", segment.Name, k)
			}
			taken[k] = true
		}
	}
	count := len(s.Segments)
	isMisshapen := func(row []int) bool { return len(row) != count }
	if count == 0 || s.Found > MaxCount || s.Confidence != nil && len(s.Confidence) != neurons ||
		s.Confusion != nil && (len(s.Confusion) != count || slices.ContainsFunc(s.Confusion, isMisshapen)) {
		return errors.New("the segmentation has no segments, or its scores do not fit them")
	}
	return nil
}
