<?xml version="1.0"?>
<run mode="multicore" fuzzers="2"><score unit="execs/s">1000</score></run>
