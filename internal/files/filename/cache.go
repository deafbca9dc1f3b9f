package filename

import (
	"fmt"
	"os"
	"path/filepath"
)

// DataCache returns the folder that holds the named data sets: $GENGAP_DATA, or else gengap in the user's cache folder.
func DataCache() (string, error) {
	if dir := os.Getenv("GENGAP_DATA"); dir != "" {
		return dir, nil
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("there is no cache folder, so set GENGAP_DATA: %w", err)
	}
	return filepath.Join(cache, "gengap"), nil
}
