/*
 * The families of RDMA card, as their drivers' source describes them. Where firmware or the platform
 * decides, a profile takes the poorer case.
 */
#ifndef PROFILES_H
#define PROFILES_H

#include <infiniband/verbs.h>

enum habit {
  WRITE_IMMEDIATE = 1 << 0,
  SEND_IMMEDIATE = 1 << 1,
  RESIZES = 1 << 2,
  /* A resize is refused, as when memlock is short, and the driver then frees the ring in use. */
  RESIZE_FREES_RING = 1 << 3,
  SHARED_QUEUES = 1 << 4,
  WINDOWS = 1 << 5,
  /* It refuses to bind the windows that it makes, and to invalidate a peer's. */
  NEVER_BINDS = 1 << 6,
  ATOMICS = 1 << 7,
  ON_DEMAND = 1 << 8,
  /* Asking for too much inline data succeeds, and grants less. */
  CUTS_INLINE = 1 << 9,
  /* Any inline size is granted, and the flag is ignored: the buffer is read later. */
  IGNORES_INLINE = 1 << 10,
  VENDOR_OPTIONS = 1 << 11,
  /* Its queues are really pinned, by the arithmetic of the mlx5 driver. */
  PINS_QUEUES = 1 << 12,
  /* The region that a read lands in needs the right of remote write. */
  READS_NEED_REMOTE_WRITE = 1 << 13,
  /* It has only FEW protection domains, for all processes. */
  FEW_DOMAINS = 1 << 14,
};

#define FEW 1024
#define IMMEDIATES (WRITE_IMMEDIATE | SEND_IMMEDIATE)
#define ROCE IBV_TRANSPORT_IB
#define IWARP IBV_TRANSPORT_IWARP

/* On iWARP, a message that finds no receive also ends its connection. */
static const struct profile {
  const char *name;
  uint32_t vendor;
  enum ibv_transport_type transport;
  uint32_t inline_bytes;
  int buffers;
  int read_buffers;
  int habits;
} profiles[] = {
    {"mlx5", 0x02c9, ROCE, 512, 30, 30,
     IMMEDIATES | RESIZES | SHARED_QUEUES | WINDOWS | ATOMICS | ON_DEMAND | VENDOR_OPTIONS | PINS_QUEUES},
    {"bnxt_re", 0x14e4, ROCE, 96, 6, 6, IMMEDIATES | RESIZE_FREES_RING | SHARED_QUEUES},
    {"irdma-roce", 0x8086, ROCE, 101, 13, 13, IMMEDIATES | RESIZES | WINDOWS},
    {"irdma-gen3", 0x8086, ROCE, 216, 14, 14, IMMEDIATES | RESIZES | SHARED_QUEUES | WINDOWS},
    {"irdma-iwarp", 0x8086, IWARP, 101, 13, 13, WRITE_IMMEDIATE | RESIZES | WINDOWS | READS_NEED_REMOTE_WRITE},
    {"irdma-x722", 0x8086, IWARP, 48, 3, 1, WRITE_IMMEDIATE | WINDOWS | READS_NEED_REMOTE_WRITE},
    {"cxgb4", 0x1425, IWARP, 280, 4, 1, READS_NEED_REMOTE_WRITE},
    {"hns-hip08", 0x19e5, ROCE, 32, 32, 32, IMMEDIATES | CUTS_INLINE | SHARED_QUEUES | ATOMICS},
    {"erdma", 0x1ded, IWARP, 96, 1, 1, IMMEDIATES},
    {"qedr-roce", 0x1077, ROCE, 256, 4, 4, IMMEDIATES | SHARED_QUEUES},
    {"qedr-iwarp", 0x1077, IWARP, 256, 4, 4, SHARED_QUEUES | READS_NEED_REMOTE_WRITE},
    {"mana", 0x1414, ROCE, 512, 15, 15, IMMEDIATES | IGNORES_INLINE | WINDOWS | NEVER_BINDS},
    {"ionic", 0x1dd8, ROCE, 32, 8, 8, IMMEDIATES | WINDOWS | ATOMICS | FEW_DOMAINS},
    {"siw", 0x626d74, IWARP, 80, 6, 1, SHARED_QUEUES},
    {"efa", 0x1d0f, IBV_TRANSPORT_UNSPECIFIED, 0, 2, 1, 0},
};

#endif
