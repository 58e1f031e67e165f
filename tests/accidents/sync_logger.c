/* Preloaded into a program, this lists in synced.txt the files and folders that it syncs. */
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

int fsync(int fd) {
  char link[32];
  char path[PATH_MAX] = {0};
  snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
  FILE* list = fopen("synced.txt", "a");
  if (list == NULL) return -1;
  if (readlink(link, path, sizeof path - 1) > 0) fprintf(list, "%s\n", path);
  return fclose(list);
}
