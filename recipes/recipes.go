// Package recipes gives Go programs the ready settings of 'gengap train --config', such as "cifar10-quick".
package recipes

import (
	"context"
	"strings"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/settings"
)

// Names lists the ready settings.
func Names() []string { return settings.Ready.Names() }

// Text returns the TOML file of ready settings, with its comments.
func Text(name string) (string, error) { return settings.Ready.Text(name) }

// Load returns the arguments of [gengap.Train] for ready settings, or for a settings file. It loads their data,
// and downloads a named set if need be. Each override is a line of TOML, such as "epochs = 5". The hooks take
// the measures, by default the command's preset, and end the run if the settings ask for that.
func Load(ctx context.Context, name string, overrides ...string) (gengap.Config, []hooks.Hook, error) {
	r, err := parse(name, overrides)
	if err != nil {
		return gengap.Config{}, nil, err
	}
	return r.Load(ctx, data.Loader{})
}

// On is Load for a data set that you have. The keys that describe data are not used.
func On(set *data.Set, name string, overrides ...string) (gengap.Config, []hooks.Hook, error) {
	r, err := parse(name, overrides)
	if err != nil {
		return gengap.Config{}, nil, err
	}
	c, hs := r.On(set)
	return c, hs, nil
}

func parse(name string, lines []string) (*settings.Run, error) {
	base, err := settings.ReadConfig(name)
	if err != nil {
		return nil, err
	}
	overrides, err := settings.ParseFile("the overrides", []byte(strings.Join(lines, "\n")))
	if err != nil {
		return nil, err
	}
	values, _ := settings.Override(base, overrides, settings.Extras{})
	return settings.Parse(values, settings.Extras{})
}
