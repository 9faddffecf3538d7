package somrpm

import (
	"errors"

	"github.com/somrpm/somrpm/internal/modelfile"
)

// The errors that calls on a model can match, beyond those of packages hyperspectral, limits and roi.
var (
	// ErrNotFitted is for a model that has no SOM.
	ErrNotFitted = errors.New("the model has no SOM yet: fit that first")
	// ErrMismatch is for a model with a part, such as an RPM or an image, that was made from another SOM than it has.
	ErrMismatch = errors.New("the model's parts do not match")
	// ErrNotModel is for a file that is not a model. It matches hyperspectral.ErrMalformed too.
	ErrNotModel = modelfile.ErrNotModel
	// ErrNoImage is for a model that was composed by hand, and so has no pixels.
	ErrNoImage = errors.New("the model has no image: apply it to a cube first")
	// ErrSeveralImages is for a call that can cover only one of a model's images, and was not told which.
	ErrSeveralImages = errors.New("the model has several images")
	// ErrOtherCube is for a cube that is not one that the model was made from.
	ErrOtherCube = errors.New("not the cube that the model was made from")
	// ErrMissingCube is for a call that was not given all of a model's cubes.
	ErrMissingCube = errors.New("that needs the cube of each of the model's images")
	// ErrNoRegion is for a name that none of the model's regions has.
	ErrNoRegion = errors.New("the model has no region")
)
