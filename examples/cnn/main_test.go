package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gengap/gengap/examples/internal/lessontest"
	"github.com/gengap/gengap/internal/report/figure"
)

func TestItLearnsTheDigitsAndShowsItsWorst(t *testing.T) {
	res, _ := lessontest.Run(t, run)
	if test := res.Value("test_error").Number; !(test < 0.1) {
		t.Errorf("the test error is %v", test)
	}
	worst, _ := res.Value("test_loss").Detail("worst_rows")
	gallery := worstImages(res).Marks[0].(figure.Gallery)
	if len(gallery.Images) != 12 {
		t.Fatalf("%d images are shown", len(gallery.Images))
	}
	for i, row := range worst.Column("row").Numbers {
		if want := fmt.Sprintf("is %d\n", res.Config.Data.Test().Label(int(row))); !strings.HasPrefix(gallery.Labels[i], want) {
			t.Errorf("test row %v is labelled %q, want %q", row, gallery.Labels[i], want)
		}
	}
}
