#!/usr/bin/env bash
# Runs a package's tests on an emulated processor with AVX-512, and fails unless
# they pass and subtests named avx512 are among them.
#
#   internal/engine/kernel/emulate-avx512.sh [package [test binary flags]]
#
# Needs Go and these Debian packages:
#   bochs bochs-term seabios vgabios isolinux syslinux-common xorriso cpio
# Linux and BusyBox are downloaded with apt-get and unpacked, not installed.
set -euo pipefail

package=${1:-./internal/engine/kernel}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$work"/{iso,root/{dev,proc,tmp,package}}

CGO_ENABLED=0 GOOS=linux GOARCH=amd64 go test -c -o "$work/root/test" "$package"
testdata=$(go list -f '{{.Dir}}' "$package")/testdata
if [[ -d $testdata ]]; then cp -r "$testdata" "$work/root/package"; fi
printf '%s\0' -test.v "${@:2}" >"$work/root/flags"
cd "$work"

linux=$(apt-cache depends linux-image-cloud-amd64 | awk '/Depends: linux-image/ {print $2}')
apt-get -qq download "$linux" busybox-static
for deb in *.deb; do dpkg-deb -x "$deb" debs; done
cp debs/boot/vmlinuz-* iso/linux
find debs -type f -path '*/bin/busybox' -exec cp {} root \;

# Linux writes to the first serial port, and the tests to the second.
cat >root/init <<'END'
#!/busybox sh
/busybox mount -t devtmpfs dev /dev
/busybox mount -t proc proc /proc
cd /package
{
	/busybox stty 115200 -opost <&1
	/busybox xargs -0 /test </flags && echo 'the test binary succeeded'
} >/dev/ttyS1 2>&1
/busybox poweroff -f
END
chmod +x root/init
(cd root && find . | cpio --quiet -o -H newc) >iso/initrd

# Linux turns AVX off if it sees the sizes that Bochs gives for XSAVES and XSAVEC.
cp /usr/lib/ISOLINUX/isolinux.bin /usr/lib/syslinux/modules/bios/ldlinux.c32 iso
cat >iso/isolinux.cfg <<'END'
default linux initrd=initrd console=ttyS0,115200 panic=-1 reboot=triple mitigations=off cryptomgr.notests clearcpuid=xsaves,xsavec
END
xorrisofs -quiet -o boot.iso -b isolinux.bin -no-emul-boot -boot-info-table iso

# The BIOS that comes with Bochs times out on the CD drive; SeaBIOS does not.
cat >bochsrc <<'END'
cpu: model=corei7_skylake_x, ips=50000000, reset_on_triple_fault=0
megs: 1024
romimage: file=/usr/share/seabios/bios.bin
display_library: term
sound: driver=dummy
ata0-master: type=cdrom, path=boot.iso, status=inserted
boot: cdrom
com1: enabled=1, mode=file, dev=linux.log
com2: enabled=1, mode=file, dev=test.log
panic: action=fatal
END
touch linux.log test.log
# Bochs starts in its debugger, and exits with 1 even on a clean power-off.
TERM=dumb timeout --foreground -s KILL 20m bochs -f bochsrc <<<continue >bochs.log 2>&1 || true

fail() {
	echo "$1" >&2
	exit 1
}
cat test.log
[[ -s test.log ]] || fail "$(tail -n 20 bochs.log linux.log)"$'\nthe tests did not start'
grep -qx 'the test binary succeeded' test.log || fail 'the tests failed or did not finish'
passed=$(grep -cE -- '--- PASS: \S+/avx512 ' test.log) || fail 'no avx512 subtest ran'
echo "$passed avx512 subtests passed"
