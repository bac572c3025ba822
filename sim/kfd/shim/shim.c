// Preloaded into the simulated process, this stands where /dev/kfd and libdrm meet the kernel.
//
// The device files are one memfd, which the simulator maps too: the runtime's own mmap calls then reach device
// memory and doorbells. Each ioctl goes to the simulator over a socket. $ROCR_SIM names the folder that holds
// the socket and the topology.
#define _GNU_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define NEXT(function) ((__typeof__(&function))dlsym(RTLD_NEXT, #function))

enum { REQUEST_OPEN = 0, POOL_SIZE = 16 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int memory = -1;

// An ioctl has a connection to itself, since it may wait. The pool is filled when the device is opened and never
// grows: the tests for leaks count descriptors, which must not depend on how many ioctls happened to overlap.
static int idle[POOL_SIZE], idle_count;

static void die(const char *what) {
  fprintf(stderr, "rocr-sim: %s: %s\n", what, strerror(errno));
  _exit(3);
}

static int dial(void) {
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  snprintf(address.sun_path, sizeof address.sun_path, "%s/socket", getenv("ROCR_SIM"));
  int connection = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
  if (TEMP_FAILURE_RETRY(connect(connection, (struct sockaddr *)&address, sizeof address)) < 0) die("connecting");
  return connection;
}

// Returns an errno.
static int ask(int connection, uint64_t request, uint64_t argument) {
  uint64_t message[] = {request, argument};
  uint32_t reply;
  if (TEMP_FAILURE_RETRY(send(connection, message, sizeof message, MSG_NOSIGNAL)) != sizeof message ||
      TEMP_FAILURE_RETRY(recv(connection, &reply, sizeof reply, 0)) != sizeof reply)
    die("the simulator has gone");
  return reply;
}

static int open_device(void) {
  pthread_mutex_lock(&lock);
  if (memory < 0) {
    memory = memfd_create("rocr-sim", MFD_CLOEXEC);
    // This first connection stays open, so that the simulator sees the process end.
    if ((errno = ask(dial(), REQUEST_OPEN, memory))) die("opening the device");
    while (idle_count < POOL_SIZE) idle[idle_count++] = dial();
  }
  pthread_mutex_unlock(&lock);
  return fcntl(memory, F_DUPFD_CLOEXEC, 0);
}

int ioctl(int fd, unsigned long request, void *argument) {
  if (memory < 0 || (request >> 8 & 0xff) != 'K') return NEXT(ioctl)(fd, request, argument);

  pthread_mutex_lock(&lock);
  bool pooled = idle_count > 0;
  int connection = pooled ? idle[--idle_count] : dial();
  pthread_mutex_unlock(&lock);

  int error = ask(connection, (uint32_t)request, (uintptr_t)argument);

  pthread_mutex_lock(&lock);
  if (pooled) idle[idle_count++] = connection;
  else close(connection);
  pthread_mutex_unlock(&lock);

  if (!error) return 0;
  errno = error;
  return -1;
}

static const char *after(const char *text, const char *prefix) {
  return strncmp(text, prefix, strlen(prefix)) ? NULL : text + strlen(prefix);
}

int open(const char *path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  int mode = va_arg(rest, int);
  va_end(rest);
  if (!strcmp(path, "/dev/kfd") || after(path, "/dev/dri/renderD")) return open_device();
  return NEXT(open)(path, flags, mode);
}

static const char *redirect(const char *path, char buffer[PATH_MAX]) {
  const char *inside = after(path, "/sys/devices/virtual/kfd/kfd/topology");
  if (!inside) return path;
  snprintf(buffer, PATH_MAX, "%s/topology%s", getenv("ROCR_SIM"), inside);
  return buffer;
}

FILE *fopen(const char *path, const char *mode) {
  char buffer[PATH_MAX];
  return NEXT(fopen)(redirect(path, buffer), mode);
}

DIR *opendir(const char *path) {
  char buffer[PATH_MAX];
  return NEXT(opendir)(redirect(path, buffer));
}

// What ROCr asks of libdrm. A device's handle is the address of its descriptor.

int drmOpenRender(int minor) { return open_device(); }

int amdgpu_device_initialize(int fd, uint32_t *major, uint32_t *minor, int **device) {
  *major = 3;
  *minor = 57;
  *device = &memory;
  return 0;
}

int amdgpu_device_deinitialize(int *device) { return 0; }

int amdgpu_device_get_fd(int *device) { return *device; }

const char *amdgpu_get_marketing_name(int *device) { return "Simulated AMD GPU"; }

int amdgpu_query_gpu_info(int *device, uint32_t identifiers[4]) {
  memset(identifiers, 0, 4 * sizeof *identifiers); // chip, revisions and family
  return 0;
}
