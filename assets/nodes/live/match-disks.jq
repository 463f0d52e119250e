# Prints the path of each disk that has all the properties in $hints. The input is lsblk's JSON.
# $device is the path to which the hint deviceName leads.

def text: . // "" | gsub("^\\s+|\\s+$"; "");
def hex: text | ascii_downcase | ltrimstr("0x");

# A hint that is not set matches every disk.
def unless_unset($hint; condition): $hint == null or condition;

.blockdevices[]
| select(.type == "disk" and .size > 0 and (.ro | not) and (.name | startswith("/dev/zram") | not))
# A USB stick with the live ISO is a disk too.
| select(.fstype != "iso9660")
# lsblk prints a World Wide Name of 16 digits together with the maker's extension.
| (.wwn | hex) as $wwn
| select(
    unless_unset($hints.deviceName; .name == $device)
    and unless_unset($hints.hctl; .hctl == $hints.hctl)
    and unless_unset($hints.model; .model | text | contains($hints.model | text))
    and unless_unset($hints.vendor; .vendor | text | contains($hints.vendor | text))
    and unless_unset($hints.serialNumber; (.serial | text) == ($hints.serialNumber | text))
    and unless_unset($hints.minSizeGigabytes; .size >= $hints.minSizeGigabytes * 1e9)
    and unless_unset($hints.wwn; ($hints.wwn | hex) | . == $wwn or . == $wwn[:16])
    and unless_unset($hints.wwnWithExtension; ($hints.wwnWithExtension | hex) == $wwn)
    and unless_unset($hints.wwnVendorExtension; ($hints.wwnVendorExtension | hex) == $wwn[16:])
    and unless_unset($hints.rotational; .rota == $hints.rotational)
  )
| .name
