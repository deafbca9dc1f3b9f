package protect

import (
	"bytes"
	"crypto/sha256"
	"fmt"

	"github.com/gengap/gengap/internal/fault/limit"
)

const sealStart = "<!-- gengap sha256 "

// Seal returns the comment that ends an HTML page, by which [Guard.PlacePage] knows whether the
// page has been edited. It ignores carriage returns, which git adds on Windows.
func Seal(page []byte) string {
	return fmt.Sprintf("%s%x -->\n", sealStart, sha256.Sum256(bytes.ReplaceAll(page, []byte("\r"), nil)))
}

// PlacePage is [Guard.Place] for a page.
func (g *Guard) PlacePage(usual string) string { return g.Place(usual, isUnchangedPage) }

// isUnchangedPage goes by the seal. The first release wrote none, and its pages are told by their start, their data and their end.
func isUnchangedPage(path string) bool {
	content, err := limit.Page.ReadFile(path)
	content = bytes.ReplaceAll(content, []byte("\r"), nil)
	if at := bytes.Index(content, []byte(sealStart)); at >= 0 {
		return string(content[at:]) == Seal(content[:at])
	}
	return err == nil && bytes.HasPrefix(content, []byte("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n")) &&
		bytes.Contains(content, []byte(`id="gengap-data"`)) && bytes.HasSuffix(content, []byte("</html>\n"))
}
