# Stands in for Ubuntu's restriction, which is a patch to its kernel. As there, a program may make a user namespace but
# has no capability in it, unless a profile of its own says otherwise.
abi <abi/4.0>,

profile restricted flags=(attach_disconnected, mediate_deleted) {
  userns,
  dbus,
  io_uring,
  mqueue,
  network,
  ptrace,
  signal,
  unix,
  /{,**} rwlkm,
  /** pix,
}
