package explore

import (
	"errors"
	"fmt"

	"github.com/somrpm/somrpm/report"
	"github.com/somrpm/somrpm/study"
)

// mixture unmixes the cubes, and describes that for the request's sample or else gives the file that the query names.
func (r request) mixture() (any, error) {
	view, _, err := r.view()
	if err != nil {
		return nil, err
	}
	x, err := r.unmix()
	if err != nil {
		return nil, err
	}
	files, err := report.Mixture(r.model, x, view.Slice)
	if err != nil {
		return nil, err
	}
	if r.query.Has("file") {
		return r.pickFile(files)
	}
	names := []string{"endmembers", r.inSample("abundances"), r.inSample("abundance-overlay"), r.inSample("unexplained")}
	if len(x.Shares) > 1 {
		names = append(names, "abundance-samples")
	}
	if r.image.Info().Shape.IsTable() {
		names = names[:1] // its rows make no map
	}
	figures, err := drawAll(r.ctx, files, names...)
	return object{"summary": headline(x), "shares": r.meanShares(x), "figures": figures, "folder": r.inSample("")}, err
}

// unmix takes the query's count, or else its regions.
func (r request) unmix() (*study.Mixture, error) {
	if r.cube == nil {
		return nil, errNoCube
	}
	count, err := r.number("count")
	if err != nil {
		return nil, errors.New("the count of materials must be a whole number")
	}
	opts, version := study.UnmixOptions{Count: count, Regions: r.query["name"]}, ""
	if opts.Regions != nil {
		version = regionsVersion(r.model)
	}
	return recall(r, &r.explorer.findings.mixture, func() (*study.Mixture, error) {
		return study.Unmix(r.ctx, r.model, opts, r.cubes...)
	}, opts, version)
}

func (r request) meanShares(x *study.Mixture) table {
	shares := table{Header: []string{"Mean abundance of"}}
	for _, name := range x.Names {
		shares.Rows = append(shares.Rows, []string{name})
	}
	for j, image := range r.model.Images() {
		shares.Header = append(shares.Header, image.Name())
		for i, share := range x.MeanShares[j] {
			shares.Rows[i] = append(shares.Rows[i], fmt.Sprintf("%.1f%%", 100*share))
		}
	}
	return shares
}
