// hls_half.h - A stub of the header of Vitis, which has no open version.

#pragma once

using half = _Float16;
