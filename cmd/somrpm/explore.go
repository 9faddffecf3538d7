package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"math"
	"net"
	"net/http"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/explore"
	"github.com/somrpm/somrpm/hyperspectral/cubefile"
	"github.com/somrpm/somrpm/internal/readings"
)

type server struct {
	input
	cubes []string
	port  int
	opts  explore.Options
}

func exploreCommand() *cobra.Command {
	var s server
	cmd := &cobra.Command{
		Use:     "explore CUBE... | MODEL [CUBE...]",
		Short:   "Fit, segment, draw regions and make figures, in a browser on this machine",
		Example: "  somrpm explore section.imzML --peaks auto\n  somrpm explore out/model.npz section.npy",
		Args:    arguments(1, math.MaxInt),
		RunE: func(cmd *cobra.Command, args []string) error {
			return s.run(cmd, args[0], append(s.cubes, args[1:]...))
		},
	}
	cmd.Flags().IntVar(&s.port, "port", 0, "the port to listen on (default: any free one)")
	cubesVar(cmd, &s.cubes, ", as other commands take them")
	cmd.Flags().StringVarP(&s.opts.Dir, "output", "o", "", "`DIR` for new fits (default: that of the first cube)")
	s.defineMask(cmd.Flags())
	return cmd
}

// load returns no model if the first file is a cube too.
func (s *server) load(ctx context.Context, first string, more []string) (*somrpm.SOMRPMModel, error) {
	s.opts.KeepOutliers, s.opts.Commands = s.recipe.KeepOutliers, commandsFor
	m, err := loadIfModel(ctx, first)
	if err != nil {
		return nil, err
	}
	if m != nil {
		s.opts.Path = first
		s.opts.Cubes, err = s.openFor(ctx, m, more...)
		s.opts.Sources = s.sourcesOf(more...)
		if m.Info().Reading.Binning.Bins != nil && s.sources.Peaks == "" && !readings.ChoosesBins(s.recipe.Reading.Binning) {
			s.opts.Sources.Peaks = recordedPath(first) // the cubes were read into its bins
		}
		return m, err
	}
	paths := append(cubefile.Paths{first}, more...)
	if err := s.readLists(ctx, paths...); err != nil {
		return nil, err
	}
	s.opts.Sources = s.sourcesOf(paths...)
	s.opts.Cubes, err = paths.OpenAll(ctx, s.recipe.Reading)
	return nil, err
}

// untilHangUp lets a closed terminal stop the explorer as Ctrl-C does, so that a fit clears its folder away.
func untilHangUp(ctx context.Context) (context.Context, context.CancelFunc) {
	if signal.Ignored(syscall.SIGHUP) { // as under nohup
		return ctx, func() {}
	}
	return signal.NotifyContext(ctx, syscall.SIGHUP)
}

func (s *server) run(cmd *cobra.Command, path string, more []string) error {
	ctx, stop := untilHangUp(cmd.Context())
	defer stop()
	m, err := s.load(ctx, path, more)
	if err != nil {
		return err
	}
	defer slices.Clone(s.opts.Cubes).Close()
	for i, cube := range s.opts.Cubes {
		if s.opts.Cubes[i], err = cube.WithMask(s.recipe.Mask); err != nil {
			return err
		}
	}
	explorer, err := explore.New(ctx, m, s.opts)
	if err != nil {
		return err
	}
	defer explorer.Close()

	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", s.port))
	if err != nil {
		return err
	}
	secret := rand.Text()
	web := &http.Server{
		Handler:           explore.LoopbackOnly(explore.RequireSecret(secret, explorer)),
		ReadHeaderTimeout: 10 * time.Second,
		MaxHeaderBytes:    64 << 10,
		BaseContext:       func(net.Listener) context.Context { return ctx },
	}
	saving := "Regions are saved in " + path + " as you draw"
	if m == nil {
		saving = "Each fit is saved in a new folder, in " + cmp.Or(s.opts.Dir, filepath.Dir(filepath.Clean(path)))
	}
	say(cmd, "Open http://%s/?token=%s in a browser. %s; Ctrl-C stops.", listener.Addr(), secret, saving)
	ended := make(chan error, 1)
	go func() { ended <- web.Serve(listener) }()
	select {
	case err := <-ended:
		return err
	case <-ctx.Done():
		// Long reads have been cancelled, and a save that is under way gets time to end.
		patience, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
		defer cancel()
		return web.Shutdown(patience)
	}
}
