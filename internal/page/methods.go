package page

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/dustin/go-humanize"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/cubeinfo"
	"github.com/somrpm/somrpm/internal/steplist"
	"github.com/somrpm/somrpm/render"
	"github.com/somrpm/somrpm/segment"
	"github.com/somrpm/somrpm/som"
	"github.com/somrpm/somrpm/study"
)

var stepPhrases = map[hyperspectral.StepKind]string{
	hyperspectral.TIC:         "normalised to total intensity (TIC)",
	hyperspectral.RMS:         "normalised to their root mean square (RMS)",
	hyperspectral.L2:          "normalised to unit length (L2)",
	hyperspectral.SNV:         "normalised by the standard normal variate (SNV)",
	hyperspectral.Sqrt:        "square-root transformed",
	hyperspectral.Log1p:       "transformed by log(1 + x)",
	hyperspectral.Poisson:     "Poisson-scaled",
	hyperspectral.Level:       "scaled in each channel so that each sample's mean matched a blend of shared typical spectra",
	hyperspectral.Standardise: "standardised in each channel",
	hyperspectral.Baseline:    "baseline-corrected by SNIP",
	hyperspectral.Derivative:  "differentiated by a Savitzky–Golay filter",
	hyperspectral.Denoise:     "denoised by spatial Wiener filtering of their leading spectral components",
}

func stepPhrase(step hyperspectral.Step) string {
	phrase := cmp.Or(stepPhrases[step.Kind], fmt.Sprintf("restricted to %d channels", len(step.Channels)))
	switch {
	case len(step.Dead) > 0:
		phrase += fmt.Sprintf(" (excluding %d channels that were zero in every pixel)", len(step.Dead))
	case len(step.Runs) > 1:
		phrase += fmt.Sprintf(" (in each of %d contiguous ranges of the axis)", len(step.Runs))
	case step.Typical != nil:
		phrase += " (with nearly empty pixels shrunk towards the mean)"
	}
	return phrase
}

func listed(items []string) string {
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:len(items)-1], ", ") + " and " + items[len(items)-1]
}

// methods describes a result as a paper would. The segments may be nil.
func methods(r *study.Assessment, segments *study.Chemistry) string {
	m, o := r.Model, r.Model.SOM.Options
	sentences := []string{dataSentence(r)}
	say := func(format string, args ...any) { sentences = append(sentences, fmt.Sprintf(format, args...)) }
	for _, region := range m.Origin.Without {
		say("The region “%s”, selected on an earlier map, had been masked out.", region)
	}
	var done []string
	for _, step := range m.Steps() {
		done = append(done, stepPhrase(step))
	}
	if done != nil {
		say("The spectra were %s.", listed(done))
	}
	training := "in batch mode"
	if o.Mode != som.Batch {
		training = fmt.Sprintf("online (%s order, learning rate %g to %g)", o.Mode, o.RateMax, o.RateMin)
	}
	if m.Origin.Applied {
		say("Each pixel was assigned to its best-matching neuron in a model that had been trained on other data, as follows.")
	}
	say(
		"A self-organizing map (%v) was trained %s for %d epochs from %s initial weights (seed %d), with a %s neighbourhood "+
			"whose radius fell from %g to %g of the map's side by %s decay.",
		m.SOM.Lattice, training, o.Epochs, o.Init, m.SOM.Seed, o.Neighbourhood, o.SigmaMax, o.SigmaMin, o.Decay,
	)
	if view, err := (somrpm.View{}).Resolve(m); err == nil && view.Scheme != render.Faithful {
		say("Its neurons were arranged on a torus by a relational perspective map of rigidity %g, "+
			"and coloured by their positions (%s).", *view.Rigidity, view.Scheme)
	} else {
		say("Its neurons were given colours whose CIELAB differences follow their spectral distances.")
	}
	say("Each pixel took the colour of its best-matching neuron " +
		"(SOM-RPM; Gardner et al., Anal. Chem. 2020, doi:10.1021/acs.analchem.0c00986).")
	if segments != nil {
		sentences = append(sentences, segmentsSentence(segments.Segmentation))
		if len(segments.Segmentation.Segments) > 1 {
			sentences = append(sentences, markersSentence(segments))
		}
	}
	sentences = append(sentences, softwareSentence(m.Origin.Version))
	return strings.Join(sentences, " ")
}

func dataSentence(r *study.Assessment) string {
	pixels := 0
	for _, image := range r.Images {
		pixels += image.Info().Measured()
	}
	info, images := r.Images[0].Info(), "one image"
	if info.Shape.IsTable() {
		images = "a table"
	} else if len(r.Images) > 1 {
		images = fmt.Sprint(len(r.Images), " images")
	}
	text := fmt.Sprintf("The analysis used %s spectra of %d %ss from %s",
		humanize.Comma(int64(pixels)), info.Channels, cubeinfo.ChannelWord(info), images)
	if left := LeftOutOf(r.Images...); left.NoData+left.Outliers+len(left.Channels) > 0 {
		text += fmt.Sprintf(", excluding %d pixels with missing data, %d hot pixels and %d channels",
			left.NoData, left.Outliers, len(left.Channels))
	}
	if spikes := LeftOutOf(r.Images...).Spikes; spikes > 0 {
		text += fmt.Sprintf(
			". %s replaced by the median of the adjacent pixels",
			english.Plural(spikes, "spike was", "spikes were"),
		)
	}
	return text + "."
}

func segmentsSentence(s *segment.Segmentation) (text string) {
	switch {
	case s.Transferred:
		text = fmt.Sprintf(
			"Each pixel took its neuron's segment, of the %d that the model had been given on those data.",
			s.Found,
		)
	case s.Classes != nil:
		text = fmt.Sprintf(
			"Each neuron was assigned to one of %d classes by majority vote of its labelled pixels, "+
				"cross-validated on five spatial blocks.",
			s.Found,
		)
	case s.Common > 0:
		text = fmt.Sprintf("The neurons were grouped into %d segments by k-means, with rare phases kept separate.", s.Found)
	case s.HeldOut != "" && s.Found == 1:
		text = "No second material was confirmed among the neurons' mean compositions."
	case s.HeldOut != "":
		text = fmt.Sprintf("The neurons' mean compositions were resolved into %d materials, as endmembers or as well "+
			"separated mixtures, and each neuron was assigned to its most abundant one.", s.Found)
	default:
		return fmt.Sprintf(
			"The neurons were split into %d segments, by a method that the model does not record.",
			len(s.Segments),
		)
	}
	text += checkSentence(s)
	if len(s.Segments) < s.Found {
		text += fmt.Sprintf(" The analyst then merged or deleted some, which left %d.", len(s.Segments))
	}
	return text
}

func checkSentence(s *segment.Segmentation) (text string) {
	switch {
	case s.Transferred || s.Classes != nil:
	case s.HeldOut == "":
		text = " The segments were not checked on held-out data."
	case s.Found > 1 || s.Options.Count == 0:
		text = fmt.Sprintf(" Differences in composition were tested on held-out data (%s)", s.HeldOut)
		isDoubted := func(own segment.Segment) bool { return own.Check != nil && own.Check.Verdict != segment.Confirmed }
		if doubted := len(s.Segments) - len(slices.DeleteFunc(slices.Clone(s.Segments), isDoubted)); doubted > 0 {
			text += fmt.Sprintf(", which did not confirm %d of the segments", doubted)
		}
		text += "."
	}
	if len(s.Empty) > 0 {
		text += " Pixels with no signal were not assigned to a segment."
	}
	return text
}

func markersSentence(c *study.Chemistry) string {
	text := "Markers were ranked by Cohen's d against the other segments' pixels, " + steplist.Basis(c.Normalisation)
	if c.HeldOut == "" {
		return text + ", with no data held out."
	}
	return fmt.Sprintf("%s, in held-out data (%s).", text, c.HeldOut)
}

func softwareSentence(madeBy string) string {
	if madeBy == somrpm.Version() {
		return fmt.Sprintf("The software was somrpm %s.", madeBy)
	}
	return fmt.Sprintf("The model was made by somrpm %s, and these results by somrpm %s.",
		cmp.Or(madeBy, "before 0.3"), somrpm.Version())
}
