// Package crash kills a real process while it writes, and checks what is left: every
// commit that the process acknowledged, and no part of any other. The test binary
// runs itself as that process. The flag -rounds makes a run longer.
package crash
