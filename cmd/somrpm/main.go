// Somrpm turns hyperspectral images into similarity maps. Run somrpm --help for its commands.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/limits"
	"github.com/somrpm/somrpm/report"
	"github.com/somrpm/somrpm/roi"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	status := run(ctx, os.Args[1:], os.Stdout, os.Stderr)
	stop()
	os.Exit(status)
}

const (
	failed      = 1
	interrupted = 130
)

func run(ctx context.Context, args []string, stdout, stderr io.Writer) (status int) {
	root := &cobra.Command{
		Use:           "somrpm",
		Short:         "Turn hyperspectral images into similarity maps",
		Version:       somrpm.Version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(fitCommand(), infoCommand(), renderCommand(), roiCommand(), compareCommand(), applyCommand(),
		segmentCommand(), exploreCommand(), convertCommand(), exportCommand(), sweepCommand(), scoreCommand(),
		unmixCommand(), likeCommand())
	defer defineLimits(root)()
	out := &watchedWriter{Writer: stdout}
	root.SetArgs(args)
	root.SetOut(out)
	root.SetErr(stderr)

	switch err := cmp.Or(root.ExecuteContext(ctx), out.err); {
	case errors.Is(err, context.Canceled):
		fmt.Fprintln(stderr, "somrpm: interrupted")
		return interrupted
	case err != nil:
		fmt.Fprintln(stderr, "somrpm:", printable(strings.Join(strings.Fields(err.Error()+hint(err)), " ")))
		return failed
	}
	return 0
}

// A watchedWriter keeps its first error, so that results that were not printed count as a failure.
type watchedWriter struct {
	io.Writer
	err error
}

func (w *watchedWriter) Write(p []byte) (int, error) {
	n, err := w.Writer.Write(p)
	w.err = cmp.Or(w.err, err)
	return n, err
}

// hint names the flag that gets round one of the library's errors.
func hint(err error) string {
	_, isAmbiguous := errors.AsType[*hyperspectral.AmbiguousError](err)
	_, isKept := errors.AsType[*report.KeptModelError](err)
	overlap, isOverlap := errors.AsType[*roi.OverlapError](err)
	refusal, isRefusal := errors.AsType[*limits.MemoryError](err)
	switch {
	case isRefusal && addressable() > 0 && addressable() < refusal.Need:
		return " (no more than ulimit -v or -d leaves, beyond the address space that the program reserves)"
	case isAmbiguous:
		return " (--variable NAME)"
	case errors.Is(err, hyperspectral.ErrNeedsAxes):
		return " (--axes ORDER)"
	case errors.Is(err, hyperspectral.ErrNeedsShape):
		return " (--shape ROWS,COLS)"
	case errors.Is(err, hyperspectral.ErrNoAxis):
		return " (--labels FILE)"
	case errors.Is(err, hyperspectral.ErrMixedScans):
		return " (--polarity, --ms-level)"
	case errors.Is(err, somrpm.ErrMissingCube):
		return " (--cube FILE)"
	case errors.Is(err, somrpm.ErrNoImage):
		return " (somrpm apply)"
	case isOverlap && !overlap.Within:
		return " (--drop-shared)"
	case isKept:
		return ", or add --force to replace that model"
	}
	return ""
}

// printable keeps text from files from steering the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// say prints a line of a command's results.
func say(cmd *cobra.Command, format string, args ...any) {
	fmt.Fprintln(cmd.OutOrStdout(), printable(fmt.Sprintf(format, args...)))
}

// arguments checks the number of positional arguments, and shows the usage line if it is wrong.
func arguments(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most {
			return fmt.Errorf("%d arguments given; usage: %s", len(args), cmd.UseLine())
		}
		return refuseZeros(cmd.Flags())
	}
}
