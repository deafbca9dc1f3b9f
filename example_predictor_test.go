package gengap_test

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/draw"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/models"
)

// modelFile stands for a file from 'gengap export DIR model', which a program may embed.
func modelFile(c gengap.Config) []byte {
	var file bytes.Buffer
	p, err := must(gengap.Train(context.Background(), c)).Predictor()
	if err == nil {
		err = p.Save(&file)
	}
	if err != nil {
		log.Fatal(err)
	}
	return file.Bytes()
}

func ExampleLoadPredictor() {
	model := modelFile(gengap.Config{Data: data.Digits(), Model: models.Linear(), Epochs: 3})

	// One black stroke on white paper.
	drawing := image.NewRGBA(image.Rect(0, 0, 200, 200))
	draw.Draw(drawing, drawing.Bounds(), image.White, image.Point{}, draw.Src)
	draw.Draw(drawing, image.Rect(75, 0, 135, 200), image.Black, image.Point{}, draw.Src)

	p, err := gengap.LoadPredictor(bytes.NewReader(model))
	if err != nil {
		log.Fatal(err)
	}
	answer, err := p.Images(context.Background(), drawing)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(answer.Rows[0].Class)
	fmt.Println(strings.Join(answer.Notes, "\n"))
	// Output:
	// 1
	// Resized to 8×8 pixels, by the mean over areas: 1 picture.
	// Inverted, to have a dark ground like the training images: 1 picture.
}

func ExamplePredictor_Rows() {
	dir := must(os.MkdirTemp("", "fruit"))
	defer func() { _ = os.RemoveAll(dir) }()
	table := "grams,colour,fruit\n" + strings.Repeat("150,green,apple\n170,red,apple\n8,red,cherry\n6,black,cherry\n", 5)
	must(0, os.WriteFile(filepath.Join(dir, "fruit.csv"), []byte(table), 0o666))
	model := modelFile(gengap.Config{Data: must(data.Load(context.Background(), filepath.Join(dir, "fruit.csv"), data.Options{})), Epochs: 50})

	p, err := gengap.LoadPredictor(bytes.NewReader(model))
	if err != nil {
		log.Fatal(err)
	}
	answer, err := p.Rows(context.Background(), map[string]any{"colour": "red", "grams": 9})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(answer.Rows[0].Class)
	// Output: cherry
}

// must keeps the examples short. A real program handles its errors.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
