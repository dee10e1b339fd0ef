// Package config reads evidence.yaml and works out the project, the build and where state lives.
package config

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/goccy/go-yaml"

	"evidence/internal/problem"
)

// FileName is the name looked for upward from the working folder.
const FileName = "evidence.yaml"

// Config is evidence.yaml. The zero value is the defaults.
type Config struct {
	// Path is the file that was read, or "".
	Path string `yaml:"-"`
	// Dir is the file's folder, else the working folder.
	Dir string `yaml:"-"`

	Project   string             `yaml:"project"`
	Rules     map[string]Rule    `yaml:"rules"`
	Redact    Redact             `yaml:"redact"`
	Retention Retention          `yaml:"retention"`
	Jira      Jira               `yaml:"jira"`
	Services  map[string]Service `yaml:"services"`
	Hooks     Hooks              `yaml:"hooks"`
	Browser   Browser            `yaml:"browser"`
}

// Load reads path, or when that is "" the nearest evidence.yaml at or above dir, if there is one.
func Load(dir, path string) (*Config, error) {
	if path == "" {
		if path = findUpward(dir); path == "" {
			return &Config{Dir: dir}, nil
		}
	}
	source, err := os.ReadFile(path)
	if err != nil {
		return nil, problem.Usage("read the configuration: %w", err)
	}
	cfg := &Config{}
	if err := yaml.UnmarshalWithOptions(source, cfg, yaml.Strict()); err != nil {
		return nil, problem.Usage("%w", fmt.Errorf("%s: %w", path, err))
	}
	cfg.Path, cfg.Dir = path, filepath.Dir(path)
	return cfg, nil
}

func findUpward(dir string) string {
	for {
		path := filepath.Join(dir, FileName)
		if _, err := os.Stat(path); err == nil {
			return path
		}
		if filepath.Dir(dir) == dir {
			return ""
		}
		dir = filepath.Dir(dir)
	}
}
