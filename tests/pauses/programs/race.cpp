// The race of race.c.
#include <atomic>
#include <chrono>
#include <iostream>
#include <thread>

namespace shop {

struct Shelf {
    std::atomic<int> is_ready{0}, value{0};
    void fill();
};

__attribute__((noinline)) void Shelf::fill()
{
    value = 42; // the window
}

} // namespace shop

int main()
{
    shop::Shelf shelf;
    std::thread writer([&] {
        shelf.is_ready = 1;
        shelf.fill();
    });
    while (!shelf.is_ready)
        std::this_thread::yield();
    for (int tries = 0; !shelf.value; tries++) {
        if (tries == 20) {
            std::cerr << "FAIL: the value is missing\n";
            std::exit(1);
        }
        std::this_thread::sleep_for(std::chrono::microseconds(100));
    }
    writer.join();
}
