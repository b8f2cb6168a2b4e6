// Nonlinear heat conduction on linear tetrahedra. Each relaxation step assembles the residual, by a
// gather from the nodes and a scatter to them. The inputs are the conductivities and the mesh.
#include "kernel.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

namespace {

struct Vec3 {
  double x, y, z;
};

Vec3 operator+(Vec3 a, Vec3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
Vec3 operator-(Vec3 a, Vec3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
Vec3 operator*(double s, Vec3 a) { return {s * a.x, s * a.y, s * a.z}; }
double dot(Vec3 a, Vec3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
Vec3 cross(Vec3 a, Vec3 b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

struct Body {
  int steps;
  std::vector<Vec3> nodes;
  std::vector<std::array<int, 4>> elements;
  std::vector<double> conductivity, initial, temperature, residual;
};

void assemble(Body &body) {
  std::fill(body.residual.begin(), body.residual.end(), 0.0);
  for (size_t e = 0; e < body.elements.size(); e++) {
    const std::array<int, 4> &element = body.elements[e];
    Vec3 origin = body.nodes[element[0]];
    Vec3 a = body.nodes[element[1]] - origin;
    Vec3 b = body.nodes[element[2]] - origin;
    Vec3 c = body.nodes[element[3]] - origin;
    double determinant = dot(a, cross(b, c)), inverse = 1 / determinant;

    std::array<Vec3, 4> shapeGradient;
    shapeGradient[1] = inverse * cross(b, c);
    shapeGradient[2] = inverse * cross(c, a);
    shapeGradient[3] = inverse * cross(a, b);
    shapeGradient[0] = -1 * (shapeGradient[1] + shapeGradient[2] + shapeGradient[3]);

    Vec3 gradient{};
    double mean = 0;
    for (int i = 0; i < 4; i++) {
      double temperature = body.temperature[element[i]];
      gradient = gradient + temperature * shapeGradient[i];
      mean += temperature / 4;
    }
    double volume = std::abs(determinant) / 6;
    Vec3 flux = volume * body.conductivity[e] * (1 + mean * mean) * gradient;
    for (int i = 0; i < 4; i++)
      body.residual[element[i]] += dot(flux, shapeGradient[i]);
  }
}

// A cube of jittered nodes. Each cell is cut into the six tetrahedra around its diagonal.
void makeMesh(Body &body, int side) {
  std::array<int, 3> strides = {1, side, side * side};
  auto jitter = [](int position) { return position + uniform(-0.15, 0.15); };
  for (int z = 0; z < side; z++)
    for (int y = 0; y < side; y++)
      for (int x = 0; x < side; x++) {
        int node = static_cast<int>(body.nodes.size());
        body.nodes.push_back({jitter(x), jitter(y), jitter(z)});
        if (std::max({x, y, z}) == side - 1)
          continue;
        do {
          auto [first, second, third] = strides;
          body.elements.push_back(
              {node, node + first, node + first + second, node + first + second + third});
        } while (std::next_permutation(strides.begin(), strides.end()));
      }
}

} // namespace

double objective(void *problem) {
  Body &body = *static_cast<Body *>(problem);
  body.temperature = body.initial;
  for (int step = 0; step < body.steps; step++) {
    assemble(body);
    for (size_t i = 0; i < body.nodes.size(); i++)
      body.temperature[i] -= 0.03 * body.residual[i];
  }
  double norm = 0;
  for (double r : body.residual)
    norm += r * r;
  return norm;
}

void *set_up() {
  static Body body;
  body.steps = hidden(10);
  makeMesh(body, hidden(25));
  for (size_t e = 0; e < body.elements.size(); e++)
    body.conductivity.push_back(uniform(0.5, 1.5));
  for (size_t i = 0; i < body.nodes.size(); i++)
    body.initial.push_back(uniform(0, 1));
  body.residual.resize(body.nodes.size());
  declare_input(body.conductivity.data(), body.conductivity.size());
  declare_input(&body.nodes[0].x, 3 * body.nodes.size());
  return &body;
}
