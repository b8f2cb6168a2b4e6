// HDF5 and NetCDF lay out their files as they like, so derivatives cannot follow an array through
// them. Each array of reals that a request writes is noted under its file and its name, and reading
// it stops the request. The libraries are asked through the dynamic linker. Where they do not
// answer, all arrays count as one.
#include "libraries/runtime/files/abi.h"
#include "libraries/runtime/files/place.h"
#include "runtime/support/error.h"
#include "runtime/support/hash.h"

#include <climits>
#include <dlfcn.h>

namespace ebb::runtime::files {
namespace {

struct Array {
  std::string file, name;
  bool holdsReals = true;
};

template <class Result, class... Arguments>
Result ask(const char *function, Arguments... arguments) {
  auto *address = reinterpret_cast<Result (*)(Arguments...)>(dlsym(RTLD_DEFAULT, function));
  return address ? address(arguments...) : -1;
}

Array describeHdf5(Dataset kind, int64_t object, int64_t second) {
  enum Class { Integer, String = 3, Enumeration = 8 };
  char file[PATH_MAX] = {}, name[PATH_MAX] = {}, attribute[PATH_MAX] = {};
  ask<ssize_t>("H5Fget_name", object, file, sizeof file);
  ask<ssize_t>("H5Iget_name", object, name, sizeof name);
  if (kind == Dataset::Hdf5ByName) {
    std::string path = reinterpret_cast<const char *>(second);
    return {file, path.starts_with('/') ? path : name + ((name[1] ? "/" : "") + path)};
  }
  if (kind == Dataset::Hdf5Attribute)
    ask<ssize_t>("H5Aget_name", object, sizeof attribute, attribute);
  int type = ask<int>("H5Tget_class", second);
  return {file, std::string(name) + attribute,
          type != Integer && type != String && type != Enumeration};
}

Array describeNetCdf(Dataset kind, int group, int variable, const char *attribute) {
  char file[PATH_MAX] = {}, name[PATH_MAX] = {};
  size_t length = 0;
  if (kind == Dataset::PnetCdf) {
    ask<int>("ncmpi_inq_path", group, &length, file);
  } else {
    ask<int>("nc_inq_path", group, &length, file);
    ask<int>("nc_inq_grpname_full", group, &length, name);
  }
  return {file, name + std::to_string(variable) + (attribute ? attribute : "")};
}

} // namespace
} // namespace ebb::runtime::files

using namespace ebb::runtime;
using namespace ebb::runtime::files;

void __ebb_use_dataset(Dataset kind, int writes, int64_t first, int64_t second,
                       const char *attribute) {
  if (replaying())
    return;
  Array array = kind == Dataset::Unknown ? Array{}
                : kind == Dataset::NetCdf || kind == Dataset::PnetCdf
                    ? describeNetCdf(kind, first, second, attribute)
                    : describeHdf5(kind, first, second);
  if (!array.holdsReals)
    return;
  static const char anyArray = 0, noTangent = 0;
  Place place = Place::ofPath(array.file.c_str(), /*writing=*/true,
                              ebb::runtime::mix(1, std::hash<std::string>()(array.name)));
  if (!place.isStored())
    place = Place::ofBuffer(&anyArray);
  if (writes)
    store().deposit(place.medium, 0, 1, /*planes=*/1, {&noTangent, 1});
  else if (!store().find(place.medium, 0, 1).empty())
    fail("the function reads reals from '%s' that it has written through HDF5 or NetCDF, where, as "
         "in text, their derivatives have no place. Keep them in memory, or use a plain binary "
         "file.",
         array.file.empty() ? "a file" : array.file.c_str());
}
