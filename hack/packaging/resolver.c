/* Makes the statically linked binary resolve host names from /etc/hosts and DNS only.
 *
 * glibc has those two sources built in. For any other source in /etc/nsswitch.conf it would load one of the system's
 * shared libraries, and a library that was built for another version of glibc can crash a static program. */
#include <nss.h>

__attribute__((constructor)) static void use_files_and_dns(void) {
  __nss_configure_lookup("hosts", "files dns");
}
