package cli

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/internal/cloud"
	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/numeric/homology/rips"
	"github.com/gengap/gengap/internal/report/wording"
	"github.com/gengap/gengap/internal/run/spec"
	"github.com/gengap/gengap/internal/run/store"
	"github.com/gengap/gengap/internal/settings"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/measures/trajectory"
)

// quickPoints is the largest cloud whose persistence is computed by default.
const quickPoints = 2000

func (a *app) cloud() *cobra.Command {
	cmd := &cobra.Command{
		Use: "cloud FILE", Args: arguments, ValidArgsFunction: completeArguments(complete(nil, true)),
		Short: "Measure any cloud of points, or matrix of distances",
		Long: "Computes trajectory measures and persistent homology (H0 and H1) of the points in a table or a .npy file, " +
			"one point to a row. With --json, the persistence diagrams are printed too.",
		Example: `gengap cloud points.csv
gengap cloud trajectory.npy --measure ph_dim --measure ph_dim:alpha=0.5,as=fine
gengap cloud matrix.csv --distances --measure persistence --json`,
	}
	names := a.extras.CloudNames()
	given := addFlags(cmd, append([]settings.Flag{
		{Name: "measure", Arg: "MEASURE", Repeatable: true, Words: names,
			Help: fmt.Sprintf("a measure to take, as NAME[:key=value,…]: %s (default ph_dim, and persistence of up to %d points)", strings.Join(names, ", "), quickPoints)},
		{Name: "distances", Help: "the file is a square matrix of distances"},
	}, settings.TableFlags()...)...)
	common := addFlags(cmd, append(a.pick("threads"), settings.Flag{Name: "seed", Arg: "N", Default: "0", Help: "the seed for what measures draw at random"})...)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		asked, err := settings.Parse(common, a.extras)
		if err != nil {
			return err
		}
		threads := cmp.Or(asked.Config.Threads, min(runtime.GOMAXPROCS(0), 8))
		return a.measureCloud(cmd.Context(), args[0], given, trajectory.Cloud{Seed: asked.Config.Seed, Threads: min(threads, 1024)})
	}
	return cmd
}

func cloudOptions(given settings.Values) (o cloud.Options, err error) {
	for _, text := range given["distances"].Texts {
		if o.Distances, err = strconv.ParseBool(text); err != nil {
			return o, fault.Inputf("--distances=%s: it must be true or false", text)
		}
	}
	o.Table, err = settings.ParseTable(given)
	return o, err
}

// A cloudOutcome is the JSON of cloud.
type cloudOutcome struct {
	keyed
	Diagrams    map[string][][2]float64 `json:"diagrams,omitempty"`
	Points      int                     `json:"points"`
	Coordinates int                     `json:"coordinates,omitempty"`
	Notes       []string                `json:"notes"`

	records []gengap.Record
	metric  measures.Metric
}

func (a *app) measureCloud(ctx context.Context, path string, given settings.Values, c trajectory.Cloud) error {
	options, err := cloudOptions(given)
	if err != nil {
		return err
	}
	file, err := cloud.Open(path, options)
	if err != nil {
		return err
	}
	defer file.Close()
	o := cloudOutcome{keyed: newKeyed()}
	o.Points, o.Coordinates = file.Dims()
	if options.Distances {
		o.Coordinates = 0
	} else {
		o.metric = measures.Euclidean
	}
	requests, err := a.cloudRequests(given["measure"], file)
	if err != nil {
		return err
	}
	if c.Distances, err = file.Distances(a.progress.during(ctx, "distances"), c.Threads); err != nil {
		return err
	}
	o.Notes = append([]string{}, file.Notes...)
	a.note(o.Notes...)
	for _, r := range requests {
		if err := o.take(a.progress.during(ctx, "measuring "+r.Name), r, c); err != nil {
			return err
		}
	}
	a.showCloud(path, o)
	return nil
}

func (a *app) cloudRequests(given settings.Value, file *cloud.File) ([]cloud.Request, error) {
	points, _ := file.Dims()
	requests, err := a.extras.CloudRequests(given, points <= quickPoints)
	for _, r := range requests {
		err = cmp.Or(err, r.Check(points))
	}
	if len(given.Texts) == 0 && points > quickPoints {
		file.Notes = append(file.Notes, "For so many points, persistence is taken only with --measure persistence.")
	}
	return requests, err
}

func (o *cloudOutcome) take(ctx context.Context, r cloud.Request, c trajectory.Cloud) error {
	values, diagrams, err := r.Take(ctx, c, o.metric)
	for _, v := range values {
		record := gengap.Record{Value: store.Public(store.Logged(0, v, "")), Options: spec.Options(r.Measure)}
		o.records = append(o.records, record)
		o.put(record)
	}
	if diagrams != nil {
		o.Diagrams = map[string][][2]float64{"h0": pairs(diagrams.H0), "h1": pairs(diagrams.H1)}
	}
	return cmp.Or(err, ctx.Err())
}

func pairs(bars []rips.Bar) [][2]float64 {
	list := make([][2]float64, len(bars))
	for i, bar := range bars {
		list[i] = [2]float64{bar.Birth, bar.Death}
	}
	return list
}

func (a *app) showCloud(path string, o cloudOutcome) {
	a.progress.clear()
	if a.json {
		a.printJSON(o)
		return
	}
	if o.Coordinates > 0 {
		a.out.paragraph("", fmt.Sprintf("%s holds %s of %s.", path, counted(o.Points, "point"), counted(o.Coordinates, "coordinate")))
	} else {
		a.out.paragraph("", fmt.Sprintf("%s holds the distances between %s.", path, counted(o.Points, "point")))
	}
	for _, group := range wording.ByMeasure(o.records) {
		about := ""
		if wording.MeasureName(group[0].Key) == cloud.Persistence {
			about = "the finite bars of Vietoris-Rips H0 and H1; --json lists them"
		}
		listing{a.out, about, group}.write()
	}
}
