// libstdc++'s own build generates this header. On x86-64 it has nothing to define.
