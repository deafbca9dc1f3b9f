package main

import (
	"bytes"
	"debug/buildinfo"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/gengap/gengap/internal/version"
)

const command = "./cmd/gengap"

// A program is the command, built for one platform.
type program struct {
	binary, notices []byte
	version         string
	committed       time.Time
}

func compile(root, platform string) (p program, err error) {
	scratch, err := os.MkdirTemp("", "gengap-release")
	if err != nil {
		return p, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	path := filepath.Join(scratch, "gengap")
	if _, err := runGo(root, platform, "build", "-trimpath", "-buildvcs=true", "-ldflags=-s -w", "-o", path, command); err != nil {
		return p, err
	}
	// The archive is named by what the program will say of itself.
	info, err := buildinfo.ReadFile(path)
	if err != nil {
		return p, err
	}
	source := version.Of(info)
	if source.Commit == "" {
		return p, errors.New("no commit was recorded; build in a clone, and not in a copy or a linked worktree")
	}
	p.version = source.Version
	for _, setting := range info.Settings {
		if setting.Key == "vcs.time" {
			if p.committed, err = time.Parse(time.RFC3339, setting.Value); err != nil {
				return p, err
			}
		}
	}
	if p.notices, err = notices(root, platform); err != nil {
		return p, err
	}
	p.binary, err = os.ReadFile(path)
	return p, err
}

// runGo runs the go command for the oldest processors of a platform, and returns what it prints.
func runGo(root, platform string, args ...string) (string, error) {
	system, processor, _ := strings.Cut(platform, "/")
	var complaint bytes.Buffer
	cmd := exec.Command("go", args...)
	cmd.Dir, cmd.Stderr = root, &complaint
	cmd.Env = append(os.Environ(), "GOOS="+system, "GOARCH="+processor, "CGO_ENABLED=0", "GOAMD64=v1", "GOARM64=v8.0")
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("go %s: %w\n%s", args[0], err, &complaint)
	}
	return strings.TrimSpace(string(out)), nil
}
