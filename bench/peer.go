package main

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/gengap/gengap/data"
)

//go:embed peer/*.py peer/*.toml
var peerFiles embed.FS

// writePeers writes PyTorch's side to a new temporary folder, which the caller removes.
func writePeers() (folder string, err error) {
	if folder, err = os.MkdirTemp("", "gengap-bench"); err != nil {
		return "", err
	}
	files, _ := fs.Sub(peerFiles, "peer") // it is embedded
	return folder, os.CopyFS(folder, files)
}

// A peer is PyTorch, waiting for its turns at one work. It lives on between them, so that it compiles once.
type peer struct {
	command *exec.Cmd
	orders  io.WriteCloser
	answers *json.Decoder
}

func startPeer(ctx context.Context, w work, set *data.Set, peers string) (*peer, error) {
	args := []string{filepath.Join(peers, "step.py"), "--model", w.model, "--variant", w.variant, "--shape"}
	for _, n := range set.Shape() {
		args = append(args, fmt.Sprint(n))
	}
	args = append(args, fmt.Sprint("--classes=", set.Classes()), fmt.Sprint("--batch=", w.batch))
	if w.device != nil {
		args = append(args, "--device=cuda")
	}
	if *compiled {
		args = append(args, "--compile")
	}
	command := exec.CommandContext(ctx, *python, args...)
	command.Stderr = os.Stderr
	orders, err := command.StdinPipe()
	answers, err2 := command.StdoutPipe()
	if err := errors.Join(err, err2, command.Start()); err != nil {
		return nil, fmt.Errorf("running PyTorch with %s: %w", *python, err)
	}
	return &peer{command, orders, json.NewDecoder(answers)}, nil
}

// An order says how to time a work. An empty Setting stands for each of PyTorch's in turn.
type order struct {
	Threads, Repeats int
	Setting          string
}

// A turn holds the time under each setting of an order.
type turn struct {
	Milliseconds map[string]float64
	Flop         float64
}

func (p *peer) turn(o order) (t turn, err error) {
	if err = json.NewEncoder(p.orders).Encode(o); err == nil {
		err = p.answers.Decode(&t)
	}
	if err != nil {
		return t, fmt.Errorf("PyTorch gave no times: %w", err)
	}
	time.Sleep(250 * time.Millisecond) // for OpenMP's threads to stop spinning
	return t, nil
}

func (p *peer) stop() {
	_ = p.orders.Close()
	_ = p.command.Wait() // a failure has shown in a turn
}
