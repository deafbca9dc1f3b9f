package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/settings"
)

// groupKey is the annotation that holds a flag's heading in the help.
const groupKey = "group"

// written is the pflag.Value of a setting. It keeps the text, for package
// settings to read as it reads a file's.
type written struct {
	settings.Flag
	values settings.Values
}

func (w written) String() string { return w.Default }
func (w written) Type() string   { return w.Arg }

func (w written) Set(text string) error {
	texts := []string{text}
	if w.Repeatable {
		texts = append(w.values[w.Name].Texts, text)
	}
	w.values[w.Name] = settings.Value{Texts: texts}
	return nil
}

// addFlags gives a command flags, and returns where their values will be.
func addFlags(cmd *cobra.Command, flags ...settings.Flag) settings.Values {
	values := settings.Values{}
	for _, f := range flags {
		added := cmd.Flags().VarPF(written{f, values}, f.Name, "", f.Help)
		added.Annotations = map[string][]string{groupKey: {string(f.Group)}}
		if f.Arg == "" {
			added.NoOptDefVal = "true"
		}
		_ = cmd.RegisterFlagCompletionFunc(f.Name, complete(f.Words, f.Files)) // it fails only for a flag that is not there
	}
	cmd.Flags().SortFlags = false
	return values
}

// pick returns the settings of some names, under no heading.
func (a *app) pick(names ...string) (flags []settings.Flag) {
	for _, f := range settings.Flags(a.extras) {
		if slices.Contains(names, f.Name) {
			f.Group = ""
			flags = append(flags, f)
		}
	}
	return flags
}

// complete offers the words that begin with what has been typed. If none does and files is set, it offers the names of files.
func complete(words []string, files bool) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, begun string) ([]cobra.Completion, cobra.ShellCompDirective) {
		fitting := slices.DeleteFunc(slices.Clone(words), func(word string) bool { return !strings.HasPrefix(word, begun) })
		if files && len(fitting) == 0 {
			return nil, cobra.ShellCompDirectiveDefault
		}
		return fitting, cobra.ShellCompDirectiveNoFileComp
	}
}

// completeArguments completes each of a command's arguments with the function at its position.
func completeArguments(each ...cobra.CompletionFunc) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, begun string) ([]cobra.Completion, cobra.ShellCompDirective) {
		if len(args) >= len(each) {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return each[len(args)](cmd, args, begun)
	}
}

var completeFolder = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)

// flagError rewords pflag's errors, with a suggestion for a flag that is not known.
func flagError(cmd *cobra.Command, err error) error {
	if stray := cmd.Flags().Args(); len(stray) > 0 && cmd.HasSubCommands() {
		return noSuchCommand(cmd, stray)
	}
	if missing, ok := errors.AsType[*pflag.ValueRequiredError](err); ok {
		return fmt.Errorf("--%s needs a value", missing.GetFlag().Name)
	}
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return err
	}
	dashes, name := "--", unknown.GetSpecifiedName()
	if letters := unknown.GetSpecifiedShortnames(); letters != "" {
		dashes = "-"
		name, _, _ = strings.Cut(letters, "=")
	}
	return fmt.Errorf("unknown flag %s%s%s", dashes, name, flagAdvice(cmd, name))
}

func flagAdvice(cmd *cobra.Command, name string) string {
	if ours := settings.OurName(name); cmd.Flags().Lookup(ours) != nil {
		name = ours
	}
	if _, err := settings.Find(name); err == nil && cmd.Flags().Lookup(name) == nil {
		return fmt.Sprintf("; it is a flag of 'gengap train', and not of '%s'", cmd.CommandPath())
	}
	var names []string
	cmd.Flags().VisitAll(func(f *pflag.Flag) { names = append(names, f.Name) })
	if suggestion := fault.Suggest(name, names); suggestion != "" {
		return strings.Replace(suggestion, `"`, `"--`, 1)
	}
	return fmt.Sprintf("; '%s --help' lists the flags", cmd.CommandPath())
}
