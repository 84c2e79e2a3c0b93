// Work for the compiler: shortest routes, instantiated for several types.
#include <map>
#if TENTHS > 1
#include <queue>
#include <string>
#include <vector>

template <typename Place, typename Cost> struct Network {
    std::map<Place, std::vector<std::pair<Cost, Place>>> roads;

    std::map<Place, Cost> distances(const Place &from) {
        using Step = std::pair<Cost, Place>;
        std::map<Place, Cost> settled;
        std::priority_queue<Step, std::vector<Step>, std::greater<>> frontier;
        for (frontier.emplace(0, from); !frontier.empty();) {
            auto [cost, place] = frontier.top();
            frontier.pop();
            if (!settled.emplace(place, cost).second) continue;
            for (const auto &[length, next] : roads[place]) frontier.emplace(cost + length, next);
        }
        return settled;
    }
};

template struct Network<std::string, double>;
template struct Network<int, long>;
#endif

int toll(std::map<int, int> &tolls, int road) { return tolls[road]++; }
