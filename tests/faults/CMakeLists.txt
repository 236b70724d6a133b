add_library(faulty_disk MODULE faulty_disk.c)
