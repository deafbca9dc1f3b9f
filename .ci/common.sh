# shellcheck shell=bash
# What the scripts here share. They source it at the top of the checkout.

# With the flags of the archives, the tests and every other build compile each package once.
GOFLAGS="$(go env GOFLAGS) -trimpath"
export GOFLAGS CGO_ENABLED=0

step() { printf '\n== %s\n' "$*"; }

fail() {
	echo "$0: $*" >&2
	exit 1
}

# leave_checkout goes to a temporary folder. There, "clone" is a repository of the tracked
# files as they are now, and stand-ins take the place of MNIST and of the user's tables.
leave_checkout() {
	scratch=$(mktemp --directory --tmpdir gengap-outside.XXXXXX)
	trap 'rm -rf "$scratch"' EXIT
	mkdir "$scratch/clone"
	git ls-files -z | xargs -0 cp --parents --target-directory="$scratch/clone"
	cd "$scratch" || exit
	git -C clone init --quiet
	git -C clone add --force .
	git -C clone -c user.name=CI -c user.email=ci@example.org -c commit.gpgsign=false commit --quiet --message=Snapshot
	export GENGAP_DATA=$scratch/data GOBIN=$scratch/bin
	"${GENGAP_TEST_PYTHON:-python3}" clone/.ci/stand_ins.py
}

# readme_blocks prints the README's code in one language.
readme_blocks() {
	awk -v start="\`\`\`$1" '/^```/ { inside = ($0 == start); next } inside' "$scratch/clone/README.md"
}
