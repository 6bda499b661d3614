/* Preloaded, this turns a program's IPv4 TCP sockets into SMC sockets, as smc_run does. Debian 12
 * has no package with smc_run. */
#include <linux/genetlink.h>
#include <linux/smc.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

int socket(int domain, int type, int protocol) {
  int is_tcp = domain == AF_INET && (type & ~(SOCK_NONBLOCK | SOCK_CLOEXEC)) == SOCK_STREAM;
  return (int)syscall(SYS_socket, is_tcp ? AF_SMC : domain, type, is_tcp ? 0 : protocol);
}

/* A generic netlink message, up to the value of its first attribute and a little more. */
struct message {
  struct nlmsghdr header;
  struct genlmsghdr generic;
  struct nlattr attribute;
  char value[4096];
};

static struct message ask(int link, int family, int command, int attribute, const char *text) {
  struct message message = {
      .header = {.nlmsg_type = family, .nlmsg_flags = NLM_F_REQUEST | NLM_F_ACK},
      .generic = {.cmd = command, .version = 1},
      .attribute = {.nla_type = attribute, .nla_len = NLA_HDRLEN + strlen(text) + 1}};
  message.header.nlmsg_len = NLMSG_LENGTH(GENL_HDRLEN + NLA_ALIGN(message.attribute.nla_len));
  strcpy(message.value, text);
  send(link, &message, message.header.nlmsg_len, 0);
  recv(link, &message, sizeof message, 0);
  return message;
}

/* On RoCE v2, two hosts use SMC-R only if they share an enterprise id. This gives the lab's guests
 * one, and leaves any other host alone. If it fails, the benchmark finds that TCP carried its bytes. */
__attribute__((constructor)) static void join_the_other_guest(void) {
  if (!getenv("RDMA_PEER") || access("/sys/class/net/lab0", F_OK) != 0) {
    return;
  }
  int link = socket(AF_NETLINK, SOCK_RAW, NETLINK_GENERIC);
  struct message reply =
      ask(link, GENL_ID_CTRL, CTRL_CMD_GETFAMILY, CTRL_ATTR_FAMILY_NAME, SMC_GENL_FAMILY_NAME);
  /* The reply repeats the family's name, and then gives its number. */
  uint16_t family;
  memcpy(&family, reply.value + NLA_ALIGN(sizeof SMC_GENL_FAMILY_NAME) + NLA_HDRLEN, sizeof family);
  ask(link, family, SMC_NETLINK_ADD_UEID, SMC_NLA_EID_TABLE_ENTRY,
      "REACTOR-RDMA-LAB-ENTERPRISE-ID-0");
  close(link);
}
