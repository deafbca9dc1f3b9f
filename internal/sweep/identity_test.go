package sweep

import (
	"os"
	"strings"
	"testing"

	"github.com/gengap/gengap/internal/run/store/migrate"
	"github.com/gengap/gengap/internal/settings"
)

// valuesOf takes flags as key=value, with spaces between.
func valuesOf(flags string) settings.Values {
	values := settings.Values{"measure": {Texts: []string{"none"}}}
	for pair := range strings.FieldsSeq(flags) {
		name, text, _ := strings.Cut(pair, "=")
		values[name] = settings.Value{Texts: append(values[name].Texts, text)}
	}
	return values
}

func idOfValues(t *testing.T, values settings.Values) string {
	t.Helper()
	_, id, err := manifest{}.checker("", program()).identify(t.Context(), values, t.TempDir())
	if err != nil {
		t.Fatalf("%v: %v", values, err)
	}
	return id
}

func idOf(t *testing.T, flags string) string {
	t.Helper()
	return idOfValues(t, valuesOf(flags))
}

// Each line is one run in several spellings, and no two lines are the same run.
func TestWhatMakesARun(t *testing.T) {
	owners := map[string]string{}
	for _, spellings := range [][]string{
		{"", "lr=5e-2 batch=32.0 seed=00 epochs=10 data=digits model=mlp:64,64", "steps=450", "loss=cross-entropy clip=none dropout=0 momentum=0",
			"noise=stable:alpha=1.5,sigma=0 warm-up=0 init=pytorch label-noise=0", "measure=path_norm@epoch threads=3 device=cuda:1 memory=1GB",
			"eval-every=7 keep-trajectory=true checkpoint-every=5"},
		{"lr=0.1", "lr=1e-1"}, {"lr=0.10000001"}, {"lr=0"}, {"seed=1"}, {"batch=33"}, {"batch=32 train-rows=96", "batch=32 train-rows=96 last-batch=keep"},
		{"train-rows=97"}, {"train-rows=97 last-batch=keep"}, {"epochs=11"}, {"batch=5000", "batch=6000"},
		{"optim=adam", "optim=adam lr=0.001 beta1=0.9"}, {"optim=adam beta1=0.8"}, {"optim=adam beta2=0.8"}, {"optim=adam epsilon=1e-7"},
		{"optim=adamw", "optim=adamw weight-decay=0.01"}, {"optim=rmsprop"}, {"optim=rmsprop rmsprop-alpha=0.5"},
		{"momentum=0.9"}, {"momentum=0.9 nesterov=true"}, {"weight-decay=0.1"}, {"clip=1"}, {"crop=1"}, {"flip=true"}, {"warm-up=5"},
		{"schedule=step:epochs=2", "schedule=step:gamma=0.1,epochs=2"}, {"schedule=cosine", "schedule=cosine:steps=450"},
		{"schedule=cosine warm-up=5"}, {"schedule=cosine:steps=450 warm-up=5"},
		{"noise=gaussian:sigma=0.1"}, {"noise=stable:alpha=1.5,sigma=0.1"}, {"noise=stable:alpha=1.5,sigma=0.1,fc1=2"},
		{"model=fcn5", "model=mlp:200,200,200,200"}, {"activation=leaky-relu", "activation=leaky-relu:slope=0.01"}, {"activation=tanh"},
		{"dropout=0.1"}, {"batch-norm=true"}, {"no-bias=true"}, {"loss=hinge"}, {"loss=squared-error"}, {"init=he"}, {"init-scale=2"},
		{"init=adversarial", "init=adversarial:lr=0.01,batch=128,from=pytorch"}, {"init=adversarial:copies=2"},
		{"train-rows=100"}, {"train-rows=100 data-seed=1"}, {"test-rows=100"}, {"label-noise=0.1"}, {"binary=5-9"},
		{"pixels=shuffled"}, {"unscaled=true"}, {"validation=0.1"},
		{"until=train_error=0", "until=train_accuracy=1@epoch steps=1e6", "until=train_error=0 measure=calls"},
		{"until=train_error=0.1"}, {"until=train_error=0@10"}, {"until=test_error=0"}, {"until=train_error=0 epochs=10"},
		{"until=train_error=0 steps=445 then-steps=5"},
		{"until=plateau", "until=plateau:key=train_loss,change=0.005@2000"},
		{"until=plateau until=train_error=0", "until=train_error=0 until=plateau"},
		{"validation=0.1 patience=2", "validation=0.1 patience=2:key=validation_loss@epoch"}, {"validation=0.1 patience=3"},
		{"persistence-patience=2"},
		{"until=calls>=3 measure=calls", "until=calls>=3 measure=path_norm measure=calls"},
		{"until=calls>=3 measure=calls:offset=1"}, {"until=calls>=3 measure=calls@2"},
		{"until=x>=3 measure=param_norm:as=x"}, {"until=x>=3 measure=init_distance:as=x"},
	} {
		id := idOf(t, spellings[0])
		if other, taken := owners[id]; taken {
			t.Errorf("%q is taken for %q", spellings[0], other)
		}
		owners[id] = spellings[0]
		for _, spelling := range spellings[1:] {
			if idOf(t, spelling) != id {
				t.Errorf("%q is not taken for %q", spelling, spellings[0])
			}
		}
	}
}

// A change here would have every stored sweep trained again.
func TestIDsLast(t *testing.T) {
	for flags, want := range map[string]string{
		"":                                "r16b33395cf43471a",
		"batch=1437 init=adversarial":     "r4559b327e2b6cd00",
		"data=lpv:length=6 train-rows=40": "r7fffd997130093ab",
	} {
		if got := idOf(t, flags); got != want {
			t.Errorf("%s: got %s", flags, got)
		}
	}
}

func TestRunsOfFormat1KeepTheirIDs(t *testing.T) {
	for flags, want := range map[string]string{
		"until=train_error=0 then-steps=5 optim=adam":                                            "rd40457695633c933",
		"init=adversarial schedule=step:epochs=2 until=plateau activation=leaky-relu:slope=0.01": "rbda831c2ea0168a1",
		"optim=rmsprop momentum=0.5 loss=hinge":                                                  "re79fa30b0b8830ea",
		"optim=adamw activation=gelu":                                                            "r952b68719cfabeea",
	} {
		stored := entry{Settings: migrate.SweepSettings(newEntry("", valuesOf(flags)).Settings)}
		if got := idOfValues(t, stored.values()); got != want {
			t.Errorf("%s: got %s", flags, got)
		}
	}
}

func TestDataCountsByItsContent(t *testing.T) {
	t.Chdir(t.TempDir())
	const rows = "x,y\n1,1.5\n2,2.5\n3,3.25\n4,4.5\n5,5.75\n6,6.5\n"
	for name, content := range map[string]string{"a.csv": rows, "b.csv": rows, "c.csv": rows + "7,7.5\n"} {
		if err := os.WriteFile(name, []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	a := idOf(t, "data=a.csv")
	if a != idOf(t, "data=b.csv target=2 test-share=0.2") || a == idOf(t, "data=c.csv") {
		t.Error("a run must follow its data's content, and not its name")
	}
}
